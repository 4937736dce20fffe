"""Columns that give an outcome away under another name, found by their values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gliomics.cohort.findings import Findings
from gliomics.cohort.manifest_file import NAME
from gliomics.core.wording import examples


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
    """Marks the columns that repeat the time or the event, also rounded, in classes, or with gaps and a few slips."""
    # Shuffled, or a column that follows the ids would seem to follow tied outcomes.
    outcome = outcome[outcome.index.isin(table.index)].sort_index().sample(frac=1, random_state=0)
    by_time, by_event = (outcome.sort_values(name, kind="stable") for name in ("time", "event"))
    # Censored times are left out of the classes: they can follow a real covariate, such as the era of treatment.
    events_by_time = by_time.index[by_time["event"] == 1]
    return (
        _monotone(table.loc[by_time.index])
        | _in_blocks(table.loc[events_by_time])
        | _in_blocks(table.loc[by_event.index])
        | _equals_event(table.loc[outcome.index], outcome["event"] == 1)
    )


def _steps(ordered: pd.DataFrame) -> np.ndarray:
    """From each known value to the next. A gap adds a step of zero."""
    return np.nan_to_num(np.diff(ordered.ffill().to_numpy(), axis=0))


def _monotone(ordered: pd.DataFrame) -> np.ndarray:
    """Marks the columns that never rise, or never fall, but for one step in fifty."""
    steps = _steps(ordered)
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return (np.maximum(up, down) >= 15) & (np.minimum(up, down) <= (up + down) // 50)


def _in_blocks(ordered: pd.DataFrame) -> np.ndarray:
    """Marks the columns whose value changes at most a tenth as often as in a random order: a runs test."""
    changes, values = (_steps(ordered) != 0).sum(axis=0), ordered.to_numpy()
    marked = (changes > 0) & (changes <= len(ordered) / 10)
    for at in np.flatnonzero(marked):
        sizes = np.unique(values[~np.isnan(values[:, at]), at], return_counts=True)[1]
        by_chance = sizes.sum() - sizes @ sizes / sizes.sum()
        marked[at] = by_chance >= max(15, 10 * changes[at])
    return marked


def _equals_event(table: pd.DataFrame, event: pd.Series) -> np.ndarray:
    """An exact copy shows in fewer patients than blocks do: 20, with 3 on each side."""
    yes, no = table[event], table[~event]
    apart = (yes.min() == yes.max()) & (no.min() == no.max()) & (yes.min() != no.min())
    return (apart & (np.minimum(yes.count(), no.count()) >= 3) & (table.count() >= 20)).to_numpy()
