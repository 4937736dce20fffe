"""MGMT promoter methylation, called from pyrosequencing."""

from dataclasses import replace

import pandas as pd

from gliomics.cohort.cells import fold
from gliomics.cohort.clinical import Clinical, Column
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import Covariate
from gliomics.core.wording import suggestion

CALLS = METHYLATED, LOW_POSITIVE, UNMETHYLATED = "methylated", "low positive", "unmethylated"
POSITIVE, DETECTABLE = 10.0, 4.5
_ENOUGH_TO_TELL_FRACTIONS = 10


def call_mgmt(percentages: pd.DataFrame) -> pd.Series:
    """From patient x CpG site: methylated if both the mean and the median are 10% or more, unmethylated if both are
    below 4.5%, and otherwise low positive. With over half of the sites missing there is no call.
    """
    # Rounded, so that a mean of exactly 10 in decimals is not 9.999... in binary.
    both = pd.concat([percentages.mean(axis=1), percentages.median(axis=1)], axis=1).round(9)
    calls = pd.Series(LOW_POSITIVE, percentages.index, dtype=object)
    calls = calls.mask(both.min(axis=1) >= POSITIVE, METHYLATED).mask(both.max(axis=1) < DETECTABLE, UNMETHYLATED)
    return calls.where(percentages.notna().mean(axis=1) >= 0.5)


def mgmt_column(name: str, entry: Covariate, clinical: Clinical, findings: Findings) -> Column:
    """The calls from a covariate's `cpg` columns, after its `recode`."""
    columns = [clinical.column(site, Covariate(missing=entry.missing)) for site in entry.cpg]
    file, sites = columns[0].file, pd.concat(map(_percentages, columns), axis=1)
    if 0 < sites.max(axis=None) <= 1 and sites.notna().any(axis=1).sum() >= _ENOUGH_TO_TELL_FRACTIONS:
        raise Unreadable(file, "has no value above 1, so it holds fractions. Give percentages.", columns[0].name)
    if unknown := [word for word in entry.recode if fold(word) not in CALLS]:
        raise Unreadable(file, f"`recode` has {unknown[0]!r}, which is no call. {suggestion(unknown[0], CALLS)}", name)
    calls = call_mgmt(sites)
    findings.note(file, f"{name} was called from CpG sites: {', '.join(f'{(calls == c).sum()} {c}' for c in CALLS)}.")
    recoded = {call: call for call in CALLS} | {fold(old): new for old, new in entry.recode.items()}
    text = pd.Series([recoded.get(call, "") for call in calls], calls.index, dtype=object)
    return Column(file, name, text, pd.Series(index=calls.index, dtype=float))


def _percentages(column: Column) -> pd.Series:
    """A cell may carry its sign, as in `12%` or `4,5 %`."""
    signed = column.text.str.extract(r"^(\d+(?:[.,]\d+)?)\s*%$", expand=False).str.replace(",", ".").astype(float)
    values = replace(column, numbers=column.numbers.fillna(signed)).as_numbers()
    if (outside := (values < 0) | (values > 100)).any():
        raise column.fault(outside, "is no percentage", "Correct it, or list it under `missing` in cohort.yml.")
    return values
