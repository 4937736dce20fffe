"""Which columns of a table are no measurements, by their names or by their values."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gliomics.cohort.cells import words_of
from gliomics.cohort.findings import Findings
from gliomics.cohort.manifest_file import NAME
from gliomics.cohort.patient_rows import is_id_name
from gliomics.core.wording import count, examples

_OUTCOME = r"os|pfs|pfi|dss|dfs|dfi|rfs|efs|time|days|months|event|status|label|target|outcome|class"
_NOT_FEATURES = {
    "an extractor's diagnostics": r"^(diagnostics|general info)\b",
    "a date": r"\b(date|datetime|timestamp|dob)\b|^(\w+ )?year\b",
    "an id or a row number": r"^(|index|row|no|unnamed \d+|(accession|record|case|patient) (no|number))$"
    r"|\b(mrn|uid|uuid)\b|^(study|series|scan|image|record|exam|site) id$",
    "an outcome": rf"^({_OUTCOME})( ({_OUTCOME}|years|\d+\w*))*$|\b(surviv\w*|death|dead|died|deceased|alive|vital"
    r"|censor\w*|progress\w*|recur\w*|follow ?up|last contact)\b",
}


def not_a_feature(name: str) -> str | None:
    """What a column is, where its name shows it to be no measurement."""
    words = words_of(name)
    if is_id_name(name):
        return "an id or a row number"
    return next((reason for reason, pattern in _NOT_FEATURES.items() if re.search(pattern, words)), None)


def without_outcomes(features: pd.DataFrame, outcomes: dict[str, pd.DataFrame], findings: Findings) -> pd.DataFrame:
    for name, outcome in outcomes.items():
        if (copies := _copies(features, outcome)).any():
            findings.warn(
                "radiomics", f"not used as features (copies of {name}): {examples(features.columns[copies])}."
            )
            features = features.loc[:, ~copies]
    return features


def refuse_outcome_copies(
    key: str, columns: Mapping[str, pd.Series], outcomes: dict[str, pd.DataFrame], findings: Findings
) -> None:
    """The columns that the manifest names under `key` were asked for, so a copy among them is an error."""
    coded = {
        name: own.cat.codes.where(own.notna()) if own.dtype == "category" else own for name, own in columns.items()
    }
    table = pd.DataFrame(coded, dtype=float)
    for name, outcome in outcomes.items():
        for copy in table.columns[_copies(table, outcome)]:
            message = f"orders the patients as the outcome {name} does, so it would give the answer away."
            findings.error(NAME, f"{copy!r} {message} Take it out of `{key}`.")


def _copies(table: pd.DataFrame, outcome: pd.DataFrame) -> np.ndarray:
    """Marks copies of an outcome under any name: columns that order 20 or more patients as its time or event does."""
    shared = table.index.intersection(outcome.index)
    values = table.loc[shared].to_numpy()
    copies = np.zeros(values.shape[1], bool)
    for target in outcome.loc[shared].to_numpy().T:
        copies |= _follows(values[np.lexsort([target])], np.sort(target))
    return copies


def _follows(ordered: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Marks the columns that never rise, or never fall, along a sorted target, but for one step in fifty."""
    steps = np.diff(ordered, axis=0)
    known = (~np.isnan(steps)).sum(axis=0)
    if len(np.unique(target)) == 2:
        if min((target == 0).sum(), (target != 0).sum()) < 3:
            return np.zeros(ordered.shape[1], bool)
        changes = np.nan_to_num(steps) != 0
        return (known >= 19) & (changes == (np.diff(target) != 0)[:, None]).all(axis=0)
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return (np.maximum(up, down) >= 15) & (np.minimum(up, down) <= (up + down) // 50)


def describe_features(features: pd.DataFrame, findings: Findings) -> None:
    """Note missing cells and uninformative columns. They stay, as a frozen model may need them in a new cohort."""
    missing = features.isna().sum()
    if missing.any():
        columns = count((missing > 0).sum(), "feature")
        findings.note("radiomics", f"{count(missing.sum(), 'cell')} missing or infinite, in {columns}.")
    if len(features) < 10:
        return
    constant = ~(features.max() > features.min())
    if constant.any():
        findings.note("radiomics", f"constant or empty, so of no use to a model: {examples(constant.index[constant])}.")
    varying = features.loc[:, ~constant]
    aliased = varying.columns[pd.Index([column.tobytes() for column in varying.to_numpy().T]).duplicated()]
    if len(aliased):
        findings.note("radiomics", f"exact copies of another feature: {examples(aliased)}.")
    twins = features.index[pd.Index([row.tobytes() for row in features.to_numpy()]).duplicated(keep=False)]
    if len(twins) and varying.shape[1] >= 10:
        message = f"{len(twins)} patients have the same features as another. Is one scan listed under two ids?"
        findings.error("radiomics", f"{message} Put the copies under `exclude`: {examples(twins)}.", patient=twins[0])
