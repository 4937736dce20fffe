"""Which columns of a table are no measurements by their names, and which features are of no use."""

import re

import pandas as pd

from gliomics.cohort.cells import words_of
from gliomics.cohort.findings import Findings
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
