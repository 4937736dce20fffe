"""The study's inputs: the usual features, those that the paper adds, deep features, and the panel's mutations."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gliomics.cohort import Cohort
from gliomics.core.errors import InputError
from gliomics.genomics.idh import IDH_GENES, idh_status
from gliomics.imaging.supplement_cohort import extract_supplement
from gliomics.imaging.vgg import Vgg, deep_is_installed, find_weights
from gliomics.studies.features import Features, FeatureSource

WEIGHTS_VARIABLE = "GLIOMICS_DEEP_WEIGHTS"


def idh_of(cohort: Cohort) -> pd.Series:
    return idh_status(cohort.clinical, cohort.mutations_in(IDH_GENES))


def known_mutants(cohort: Cohort) -> pd.Index:
    return idh_of(cohort).loc[lambda status: status == 1].index


def why_no_deep(cohort: Cohort, use: bool | str) -> str | None:
    """None if deep features are to be extracted."""
    if cohort.radiomics is not None:
        return "the cohort has ready-made feature tables in place of scans"
    if use is False:
        return "multiomic_os.deep.use is false"
    if not deep_is_installed():
        return 'the extra `deep` is not installed (pip install "gliomics[deep]")'
    if use == "auto" and cohort.simulated:
        return "the cohort is simulated, so no network was downloaded for it (set multiomic_os.deep.use to true)"
    return None


@dataclass(frozen=True)
class MultiomicSource(FeatureSource):
    """`weights` is empty without deep features.

    The copy that a model keeps is `trained`: it has the weights' `sha256` and only the last part of their path, and
    with `wild_type_only` it gives no features for a known IDH-mutant tumour, whose survival it would understate.
    """

    genes: list[str] = field(default_factory=list)
    weights: str = ""
    sha256: str = ""
    wild_type_only: bool = False
    trained: bool = False

    @classmethod
    def lacks(cls, cohort: Cohort, settings: Any) -> list[str]:
        reason = why_no_deep(cohort, settings.deep.use) if settings.deep.use is True else None
        return super().lacks(cohort, settings) + ([f"deep features were asked for, but {reason}"] if reason else [])

    @classmethod
    def for_training(cls, cohort: Cohort, settings: Any) -> Self:
        weights = "" if why_no_deep(cohort, settings.deep.use) else settings.deep.weights
        source = super().for_training(cohort, settings)
        return replace(source, genes=settings.genes.names, weights=weights, wild_type_only=settings.idh_wildtype_only)

    def caveats(self, cohort: Cohort) -> list[str]:
        return super().caveats(cohort) + cohort.findings_of("mutations").doubts

    def read(self, cohort: Cohort, cache: Path | None) -> Features:
        # The weights and mutations come first, so that a fault in either costs no time.
        network = self._network() if self.weights and cohort.radiomics is None else None
        mutations = cohort.mutations_in(self.genes)
        mutants = known_mutants(cohort) if self.trained and self.wild_type_only else pd.Index([])
        features = super().read(cohort, cache)
        table, source = features.table, replace(self, preprocessing=features.source.preprocessing, trained=True)
        if features.extraction is not None:
            habitats = {name: cohort.habitats[name] for name in self.habitats}
            channel = self.settings["setting"]["label_channel"]
            table = table.join(
                extract_supplement(features.scans, habitats, features.extraction, network, cache, channel)
            )
        if network is not None:
            name = Path(self.weights).name if Path(self.weights).expanduser().exists() else self.weights
            source = replace(source, weights=name, sha256=network.sha256)
        refused = dict.fromkeys(
            table.index.intersection(mutants), "IDH-mutant, and the model is for wild-type tumours."
        )
        return replace(
            features,
            source=source,
            table=table.drop(list(refused)),
            failures=pd.Series(features.failures.to_dict() | refused, dtype=object),
            more={} if mutations is None else {"mutations": mutations.reindex(table.index)},
        )

    def _network(self) -> Vgg:
        if not self.trained:
            return Vgg(find_weights(self.weights))
        remedy = f"Set the environment variable {WEIGHTS_VARIABLE} to the folder of the weights used in training."
        try:
            network = Vgg(find_weights(os.environ.get(WEIGHTS_VARIABLE, self.weights)))
        except InputError as error:
            if not deep_is_installed():
                raise
            raise InputError(f"The model's deep features need the weights {self.weights}. {remedy}") from error
        if network.sha256 != self.sha256:
            raise InputError(f"{network.path} holds other weights than the model was trained with. {remedy}")
        return network
