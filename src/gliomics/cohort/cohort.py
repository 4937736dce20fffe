"""A cohort, once read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gliomics.cohort.design import Design
from gliomics.cohort.expression import read_expression
from gliomics.cohort.findings import Findings
from gliomics.cohort.gene_sets import check_gene_overlap, read_gene_sets
from gliomics.cohort.genes import symbol
from gliomics.cohort.hashes import hash_inputs
from gliomics.cohort.ids import patient_index
from gliomics.cohort.label import Label
from gliomics.cohort.manifest import Manifest
from gliomics.cohort.matrices import Context
from gliomics.cohort.mutations import read_mutations
from gliomics.cohort.platforms import Platform, read_platforms
from gliomics.core.scans import Scan
from gliomics.core.wording import count

MOLECULAR: dict[str, Callable[[Manifest, Context, Findings], Any]] = {
    "expression": read_expression,
    "platforms": read_platforms,
    "mutations": read_mutations,
    "gene_sets": read_gene_sets,
}


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Tables indexed by patient, in sorted order. Each may cover different patients.

    `clinical` holds the covariates, as floats or categories. An outcome has `time` in months and `event`.
    `volumes` holds the columns that sum to tumour volume, and `visits` each patient's diffusion scans.
    `set_aside` are the patients under `exclude`, and the imaged ones whom `where` leaves out. The other rows that
    `where` leaves out, as of a pan-cancer table, were never the cohort's.
    `exclusions` lists each patient or sample that a source left out, with the reason.
    `doubts` are the warnings among `notes`.

    Molecular tables are read on first use, and raise an InputError then. `findings_of` has their notes and exclusions.
    """

    folder: Path
    manifest: Manifest
    clinical: pd.DataFrame
    site: pd.Series | None
    strata: pd.Series | None
    outcomes: dict[str, pd.DataFrame]
    radiomics: pd.DataFrame | None
    volumes: pd.DataFrame | None
    scans: dict[str, Scan]
    patients: pd.Index
    set_aside: pd.Index
    exclusions: pd.DataFrame
    notes: list[str]
    doubts: list[str]
    context: Context
    label: Label | None = None
    design: Design = field(default_factory=Design)
    visits: dict[str, list[Path]] = field(default_factory=dict)
    _read: dict[str, tuple[Any, Findings]] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Cohort({self.name!r}, {count(len(self.patients), 'patient')})"

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def simulated(self) -> bool:
        return self.manifest.simulated

    @property
    def habitats(self) -> dict[str, list[int | str]]:
        return {name: labels for mask in self.manifest.mask for name, labels in mask.habitats.items()}

    @property
    def imaged(self) -> pd.Index:
        """The patients who have scans or ready-made features."""
        return patient_index([*self.scans, *(() if self.radiomics is None else self.radiomics.index)])

    @property
    def expression(self) -> pd.DataFrame | None:
        """Patients by gene symbols, on a log scale."""
        return self._molecular("expression")

    @property
    def platforms(self) -> dict[str, Platform]:
        return self._molecular("platforms")

    @property
    def mutations(self) -> pd.DataFrame | None:
        """Patients by genes: 1 if mutated, 0 if not, NaN if untested."""
        return self._molecular("mutations")

    def mutations_in(self, genes: list[str]) -> pd.DataFrame | None:
        """Exactly these genes. One that no patient has mutated is still wild type wherever it was sequenced."""
        names = list(dict.fromkeys(filter(None, map(symbol, genes))))
        calls = self.mutations
        if calls is not None and not set(names) <= set(calls):
            calls = read_mutations(self.manifest, self.context, Findings(), also=names)
        return None if calls is None else calls[names]

    @property
    def gene_sets(self) -> dict[str, list[str]]:
        return self._molecular("gene_sets")

    def findings_of(self, role: str) -> Findings:
        """The problems, notes and exclusions of one of MOLECULAR, which this reads if need be."""
        return self.read(role)[1]

    def read(self, role: str) -> tuple[Any, Findings]:
        """One of MOLECULAR as far as it can be read, and what reading it found. Never raises on bad data."""
        if role not in self._read:
            findings, value = Findings(), None
            with findings.attempt():
                value = MOLECULAR[role](self.manifest, self.context, findings)
            if role == "gene_sets" and value and (expression := self.read("expression")[0]) is not None:
                check_gene_overlap(value, expression.columns, findings)
            self._read[role] = value, findings
        return self._read[role]

    def _molecular(self, role: str) -> Any:
        value, findings = self.read(role)
        findings.raise_errors(self.name)
        return value

    def input_hashes(self) -> dict[str, str]:
        """The SHA-256 of each input, by its place in the manifest. The files are hashed once, on first use."""
        return dict(self._hashes)

    @cached_property
    def _hashes(self) -> dict[str, str]:
        return hash_inputs(self.folder, self.manifest, self.scans, self.design.second_masks, self.visits)
