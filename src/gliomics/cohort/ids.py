"""Patient ids: one spelling for each, and one sample for each patient."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gliomics.cohort.cells import MISSING, fold
from gliomics.cohort.findings import Findings
from gliomics.cohort.manifest import LabelledTable
from gliomics.core.wording import count, examples

_TCGA = re.compile(r"TCGA[-._](\w\w)[-._]([A-Z0-9]{4})(?:[-._](\d\d)([A-Z]?(?:[-._].*)?))?", re.IGNORECASE)
_UPENN = re.compile(r"(UPENN-GBM-\d+)_(\d)\d")
_BRATS = re.compile(r"(BraTS-[A-Z]+-\d{5})-(\d{3})")
SUMMARY = re.compile(r"(?i:(grand )?totals?|sum|mean|average|median):?")
_INVISIBLE = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))


class Sample(NamedTuple):
    """Of a patient's samples, the one of least `rank` is used. One with a `flaw` is never used."""

    patient: str
    rank: str = ""
    flaw: str | None = None


@dataclass(frozen=True)
class Naming:
    """How a source names its samples: `pattern` picks the id out of a label, and `samples` says whose it is."""

    samples: dict[str, Sample]
    pattern: str | None = None

    def of(self, file: LabelledTable) -> "Naming":
        return Naming(self.samples, file.id_pattern)

    def __call__(self, label: str) -> Sample:
        if self.pattern is not None:
            if not (match := re.search(self.pattern, label)) or not match[1]:
                return Sample(label, flaw="the id does not match id_pattern")
            label = match[1]
        return self.samples.get(label) or identify(label)


def identify(label: str) -> Sample:
    """Whose sample an id names, by the conventions of TCGA, UPenn-GBM and BraTS. Any other id is its own patient."""
    text = " ".join(unicodedata.normalize("NFC", label).translate(_INVISIBLE).split())
    if SUMMARY.fullmatch(text):
        return Sample(text, flaw="a summary of the other rows")
    if match := _TCGA.fullmatch(text):
        patient = f"TCGA-{match[1]}-{match[2]}".upper()
        if match[3] in (None, "01"):
            return Sample(patient, re.sub("[._]", "-", match[4] or "").upper())
        return Sample(patient, flaw="normal tissue" if match[3] >= "10" else "not the primary tumour")
    if match := _UPENN.fullmatch(text):
        return Sample(match[1], flaw=None if match[2] == "1" else "a follow-up scan")
    if match := _BRATS.fullmatch(text):
        return Sample(match[1], match[2])
    return Sample(text)


def choose_samples(labels: pd.Series, naming: Naming, source: str, findings: Findings) -> pd.Series:
    """The patient of each label that is used: the primary tumour or baseline scan, and the first vial by name.

    Labels that name the same sample are all kept, for the caller to compare.
    """
    samples = {label: naming(label) for label in labels.unique()}
    best: dict[str, str] = {}
    for sample in samples.values():
        if sample.flaw is None:
            best[sample.patient] = min(sample.rank, best.get(sample.patient, sample.rank))
    patients = {}
    for label, sample in samples.items():
        if sample.flaw is None and sample.rank == best[sample.patient]:
            patients[label] = sample.patient
        else:
            findings.exclude([label], source, sample.flaw or "a further sample of the same patient")
    return labels.map(patients).dropna().astype(object)


def is_blank(labels: pd.Series) -> pd.Series:
    return labels.str.casefold().isin(MISSING)


def one_row_each(values: pd.DataFrame, file: str, findings: Findings, remedy: str) -> pd.DataFrame:
    """Sort by patient, and collapse a patient's repeated rows. Rows that disagree are an error, and are dropped."""
    repeated = values.index.duplicated(keep=False)
    first = ~values.index.duplicated()
    if repeated.any():
        rows = values[repeated]
        leader = values[first].loc[rows.index].to_numpy()
        differs = (rows.to_numpy() != leader) & ~(rows.isna().to_numpy() & pd.isna(leader))
        conflicts = rows.index[differs.any(axis=1)].unique()
        if len(conflicts):
            message = f"repeated rows disagree for {count(len(conflicts), 'patient')}: {examples(conflicts)}. {remedy}"
            findings.error(file, message, str(values.columns[np.argmax(differs.any(axis=0))]), conflicts[0])
        else:
            findings.note(file, f"{count((~first).sum(), 'row')} repeated another exactly and counted once.")
        values = values[first & ~values.index.isin(conflicts)]
    values.index.name = "patient"
    return values if values.index.is_monotonic_increasing else values.sort_index()


def patient_index(patients: Iterable[str]) -> pd.Index:
    return pd.Index(sorted(set(patients)), dtype=object, name="patient")


def check_overlap(
    name: str, ids: Collection[str], other: str, other_ids: Collection[str], findings: Findings, doubt: str = ""
) -> None:
    """Refuse two sources that seem to spell one patient in two ways, or that share no patient.

    With `doubt`, sharing none is only a warning, which ends in that sentence.
    """
    ours, theirs = set(ids), set(other_ids)
    loose = {_loosely(patient): patient for patient in sorted(theirs - ours)}
    near = {patient: loose[_loosely(patient)] for patient in sorted(ours - theirs) if _loosely(patient) in loose}
    if near:
        message = (
            f"{count(len(near), 'id')} differ from those of {other} only in letter case, punctuation or leading zeros: "
            f"{examples(near, 3)} against {examples(near.values(), 3)}. Ids are text: spell them alike in both."
        )
        findings.error(name, message, patient=next(iter(near)))
    elif not ours or not theirs or ours & theirs:
        return
    elif doubt:
        findings.warn(name, f"shares no patient with {other}. {doubt}")
    else:
        message = (
            f"shares no patient with {other}. It has {examples(sorted(ours), 3)}; {other} has "
            f"{examples(sorted(theirs), 3)}. Check the `id` column, or trim the ids with `id_pattern`."
        )
        findings.error(name, message)


def _loosely(patient: str) -> tuple[str, ...]:
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", fold(patient)))
