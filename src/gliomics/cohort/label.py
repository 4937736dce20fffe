"""A two-class label, such as pseudoprogression against true progression, and when it became known."""

from dataclasses import dataclass

import pandas as pd

from gliomics.cohort.cells import fold
from gliomics.cohort.clinical import Clinical, as_covariate, refuse_outcome
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import Covariate, Manifest
from gliomics.cohort.outcomes import DAYS_PER_MONTH, DAYS_PER_UNIT, in_months
from gliomics.core.wording import examples


@dataclass(frozen=True)
class Label:
    """`values` is 1 for the positive class and 0 for the other, for labelled patients only; `classes` names 0 and 1.

    `landmark` is in months from the start of follow-up, and is None if the manifest does not give it.
    """

    name: str
    classes: tuple[str, str]
    values: pd.Series
    landmark: pd.Series | None


def read_label(manifest: Manifest, clinical: Clinical, findings: Findings) -> Label | None:
    if (entry := manifest.label) is None:
        return None
    column = clinical.column(entry.column, Covariate(missing=entry.missing, recode=entry.recode))
    refuse_outcome(column, manifest, "the label")
    values = as_covariate(column, "category").dropna().astype(object)
    names = sorted(values.unique())
    if len(names) != 2:
        remedy = "Merge classes with `recode`, or list the others under `missing`."
        remedy = remedy if len(names) > 2 else "A cohort that is only to be scored needs no `label`."
        raise Unreadable(column.file, f"a label needs two classes; found {examples(names)}. {remedy}", column.name)
    positive = [name for name in names if fold(name) == fold(entry.positive)]
    if not positive:
        raise Unreadable(column.file, f"`positive` is {entry.positive!r}, but the classes are {names}.", column.name)
    names.remove(positive[0])
    landmark = None
    if isinstance(entry.time, str):
        landmark = in_months(clinical.column(entry.time), str(entry.unit), findings)[values.index]
    elif entry.time is not None:
        landmark = pd.Series(entry.time * DAYS_PER_UNIT[entry.unit or "days"] / DAYS_PER_MONTH, values.index)
    return Label(column.name, (names[0], positive[0]), (values == positive[0]).astype(int).rename("label"), landmark)
