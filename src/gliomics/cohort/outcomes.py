"""Times and events, from the columns that an endpoint names."""

import re

import pandas as pd

from gliomics.cohort.cells import MISSING_NUMBER, fold
from gliomics.cohort.clinical import Clinical, Column
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import Endpoint
from gliomics.core.wording import count, examples

DAYS_PER_MONTH = 30.4375
DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": DAYS_PER_MONTH, "years": 365.25}
MAX_YEARS = 50

_YES_NO = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0}
_DEATH = dict.fromkeys(("dead", "deceased", "died", "death"), 1) | dict.fromkeys(("alive", "living"), 0)
_PROGRESSION = dict.fromkeys(("progression", "progressed", "recurred", "recurrence", "recurred/progressed"), 1)
_PROGRESSION |= dict.fromkeys(("diseasefree", "disease free", "progressionfree", "no progression"), 0)
_EITHER = {"event": 1, "censored": 0, "lost to follow-up": 0, "lost to follow up": 0}
# In a column so named, 1 or "yes" may well mean that the event did not happen.
_UNCLEAR_NAME = re.compile(r"cens|cnsr|alive|living|survived|survivor")
_MAPPING = "Say what they mean in the endpoint, as in `event_values: [2], censored_values: [1]`."


def read_outcome(name: str, endpoint: Endpoint, clinical: Clinical, findings: Findings) -> pd.DataFrame | None:
    """Months and events (1 or 0) of the patients who have both. None where a column cannot be read."""
    times: dict[str, pd.Series] = {}
    event = None
    for column in filter(None, (endpoint.time, endpoint.censored_time)):
        with findings.attempt():
            times[column] = in_months(clinical.column(column), endpoint.unit, findings)
    with findings.attempt():
        if endpoint.event is not None:
            event = _events(clinical.column(endpoint.event), name, endpoint)
    if not {endpoint.time, endpoint.censored_time or endpoint.time} <= set(times) or (endpoint.event and event is None):
        return None
    time = times[endpoint.time]
    if event is None:
        event = time.notna().astype(float)
    if endpoint.censored_time is not None:
        time = time.mask(event == 0, times[endpoint.censored_time].fillna(time))
    findings.exclude(time.index[time.isna()], name, "no follow-up time")
    findings.exclude(time.index[time.notna() & event.isna()], name, "no event status")
    outcome = pd.DataFrame({"time": time, "event": event}).dropna().astype({"event": int})
    _review(name, endpoint, outcome, event[time.isna()], clinical.column(endpoint.time).file, findings)
    return outcome


def units_in_name(column: str) -> list[str]:
    return [unit for unit in DAYS_PER_UNIT if re.search(rf"(?<![a-z]){unit}(?![a-z])", column.casefold())]


def in_months(column: Column, unit: str, findings: Findings) -> pd.Series:
    values = column.as_numbers()
    if (values < 0).any():
        findings.error(*column.fault(values < 0, "negative time", "Correct it, or list them under `exclude`.").args)
    named = units_in_name(column.name)
    if named and unit not in named:
        raise Unreadable(column.file, f"its name says {named[0]}, but `unit` says {unit}. Correct one.", column.name)
    days = values.where(values >= 0) * DAYS_PER_UNIT[unit]
    too_long = days > MAX_YEARS * DAYS_PER_UNIT["years"]
    if too_long.any():
        remedy = "Are these dates?" if unit == "days" else "Are these days? Correct `unit`."
        raise column.fault(too_long, f"read as {unit}, over {MAX_YEARS} years", remedy)
    return values.where(values >= 0) if unit == "months" else days / DAYS_PER_MONTH


def _events(column: Column, name: str, endpoint: Endpoint) -> pd.Series:
    text = column.text.map(fold)
    if endpoint.event_values:
        meaning = {fold(value): 1 for value in endpoint.event_values}
        meaning |= {fold(value): 0 for value in endpoint.censored_values}
        remedy = "Add each to `event_values` or `censored_values`, or to the table's `missing`."
    else:
        meaning = _YES_NO | _EITHER | (_DEATH if name == "os" else _DEATH | _PROGRESSION)
        # cBioPortal writes the code before the word.
        meaning |= {value: int(value[0]) for value in text.unique() if re.fullmatch(r"[01] ?: ?\D+", value)}
        remedy = _MAPPING
        if _UNCLEAR_NAME.search(column.name.casefold()) and text.isin(list(_YES_NO)).any():
            message = f"its name leaves open which of {examples(sorted(set(text) - {''}))} is the event. {_MAPPING}"
            raise Unreadable(column.file, message, column.name)
    unknown = ~text.isin([*meaning, *MISSING_NUMBER]) | ((text == "none") & ("none" not in meaning))
    if unknown.any():
        message = f"holds {examples(sorted(set(column.text) - {''}), 10)}, and {examples(column.text[unknown])} could"
        raise Unreadable(column.file, f"{message} be an event or not. {remedy}", column.name, text.index[unknown][0])
    return text.map(meaning).astype(float)


def _review(name: str, endpoint: Endpoint, kept: pd.DataFrame, lost: pd.Series, file: str, findings: Findings) -> None:
    """Point out what would bias the outcome. `lost` holds the events of the patients without a time."""
    if kept.empty:
        remedy = "Check its columns. A cohort that is only to be scored needs no `endpoints`."
        findings.error(file, f"no patient has both a time and a status for {name}. {remedy}", endpoint.time)
        return
    censored, events = (kept["event"] == 0).sum(), kept["event"].sum()
    remedy = "Name the column of last follow-up as the endpoint's `censored_time`."
    if (lost == 0).sum() > censored and endpoint.event is not None:
        message = f"{count((lost == 0).sum(), 'censored patient')} of {name} lack a time, and {censored} have one."
        findings.error(file, f"{message} Leaving them out would bias survival. {remedy}", endpoint.time)
    elif (lost == 1).sum() > events:
        message = f"{count((lost == 1).sum(), 'event')} of {name} lack a time, and {events} have one."
        findings.error(file, f"{message} Name the column of event times as `time`. {remedy}", endpoint.time)
    elif censored == 0 and len(lost):
        message = f"no patient is censored for {name}, and {len(lost)} lack a time. Are those the living? {remedy}"
        findings.warn(file, message, endpoint.time)
    elif events == 0:
        findings.warn(file, f"no patient has an event for {name}, so no model can be fitted.", endpoint.event)
    if len(kept) >= 20 and kept["time"].max() < 6:
        longest = f"{kept['time'].max():.1f} months"
        findings.warn(file, f"read as {endpoint.unit}, the longest time is {longest}. Check `unit`.", endpoint.time)
    if zeros := (kept["time"] == 0).sum():
        findings.note(file, f"{name} has {count(zeros, 'time')} of zero, kept as zero.")
