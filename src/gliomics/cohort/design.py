"""The user's own design: a split into training and test patients, their own scores, and a second segmentation."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from gliomics.cohort.cells import fold
from gliomics.cohort.clinical import Clinical, Column, refuse_outcome
from gliomics.cohort.features import read_features
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import Manifest, Mask, Split
from gliomics.cohort.manifest_file import NAME
from gliomics.cohort.scans import find_scans
from gliomics.core.scans import ImageSource
from gliomics.core.wording import examples

_ONLY_SCORED = "A cohort that is only to be scored needs no `split`."


@dataclass(frozen=True)
class Design:
    """`in_test` covers the patients whom the split places. In `scores`, higher is worse."""

    in_test: pd.Series | None = None
    scores: dict[str, pd.Series] = field(default_factory=dict)
    second_radiomics: pd.DataFrame | None = None
    second_masks: dict[str, ImageSource] = field(default_factory=dict)

    @property
    def test_patients(self) -> pd.Index:
        return pd.Index([]) if self.in_test is None else self.in_test.index[self.in_test]


def read_design(manifest: Manifest, folder: Path, clinical: Clinical, findings: Findings) -> Design:
    in_test, scores = None, {}
    if clinical.complete:
        with findings.attempt():
            if manifest.split is not None:
                in_test = _in_test(manifest.split, clinical.column(manifest.split.column))
        for name, entry in manifest.scores.items():
            with findings.attempt():
                column = clinical.column(entry.column or name)
                refuse_outcome(column, manifest, "a score")
                scores[name] = column.as_numbers().dropna() * (1 if entry.higher == "worse" else -1)
    return Design(in_test, scores, *_second_segmentation(manifest, folder, clinical, findings))


def _in_test(split: Split, column: Column) -> pd.Series:
    text = column.text[column.text != ""]
    in_test = _by_value(split, column, text) if split.test_from is None else _from(split.test_from, column, text)
    if in_test.nunique() < 2:
        side = "training" if in_test.any() else "test"
        message = f"`split` leaves no {side} patient. It holds {examples(text)}. {_ONLY_SCORED}"
        raise Unreadable(column.file, message, column.name)
    return in_test


def _by_value(split: Split, column: Column, text: pd.Series) -> pd.Series:
    folded = text.map(fold)
    if absent := [value for value in (*split.test, *split.train) if fold(value) not in set(folded)]:
        message = f"`split` names {examples(absent)}, but the column holds {examples(text, 10)}. {_ONLY_SCORED}"
        raise Unreadable(column.file, message, column.name)
    in_test = folded.isin(map(fold, split.test))
    if split.train:
        return in_test[in_test | folded.isin(map(fold, split.train))]
    # Or a mistyped "test" would put that patient into training.
    if folded[~in_test].nunique() > 1:
        message = f"holds {examples(text[~in_test], 10)} beside the test values. List those to train on under `train`."
        raise Unreadable(column.file, message, column.name)
    return in_test


def _from(first: str, column: Column, text: pd.Series) -> pd.Series:
    threshold = pd.to_numeric(first, errors="coerce")
    order, kind = column.numbers[text.index], "a number"
    if pd.isna(threshold):
        threshold, order, kind = _dates(pd.Series([first])).iloc[0], _dates(text), "a date such as 2020-12-31"
    if pd.isna(threshold):
        raise Unreadable(NAME, f"`split.test_from` is {first!r}. Give a number, or a date such as 2020-12-31.")
    if order.isna().any():
        raise column.fault(order.isna(), f"not {kind}, as `test_from` is", "Write both in the same way.")
    return order >= threshold


def _dates(text: pd.Series) -> pd.Series:
    """The year must come first, since 03/04/2020 is two different days."""
    days = text.str.extract(r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?!\d)", expand=False)
    return pd.to_datetime(days.str.replace(r"[/.]", "-", regex=True), format="%Y-%m-%d", errors="coerce")


def _second_segmentation(
    manifest: Manifest, folder: Path, clinical: Clinical, findings: Findings
) -> tuple[pd.DataFrame | None, dict[str, ImageSource]]:
    """It may cover few patients, so only its errors count: nobody is left out for lacking it."""
    own, table, scans = Findings(), None, {}
    if manifest.second_radiomics and not manifest.radiomics:
        own.error(NAME, "`second_radiomics` needs `radiomics`. With scans, give `second_mask`.")
    elif manifest.second_radiomics:
        second = manifest.model_copy(update={"radiomics": manifest.second_radiomics})
        table = read_features(second, folder, clinical.naming, own)
    if manifest.second_mask is not None and len(manifest.mask) != 1:
        own.error(NAME, "`second_mask` needs `mask`, as one file. With tables, give `second_radiomics`.")
    elif manifest.second_mask is not None:
        mask = Mask(**manifest.second_mask.model_dump(), habitats=manifest.mask[0].habitats)
        masks_only = manifest.model_copy(update={"images": {}, "mask": [mask], "brain": None})
        scans = find_scans(masks_only, folder, clinical.naming, own)
    findings.extend(Findings(own.errors))
    return table, {patient: scan.mask for patient, scan in scans.items()}
