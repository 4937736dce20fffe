"""Ready-made feature tables: how each is read, and how several combine."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from gliomics.cohort.cells import fold_name
from gliomics.cohort.clinical import named_columns
from gliomics.cohort.feature_checks import not_a_feature
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming, check_overlap, one_row_each, patient_index
from gliomics.cohort.manifest import FeatureTable, Manifest
from gliomics.cohort.patient_rows import (
    REPEAT_REMEDY,
    id_position,
    is_row_counter,
    patients_of_rows,
    selectors,
)
from gliomics.cohort.tables import Table
from gliomics.core.wording import examples, suggestion


def read_features(manifest: Manifest, folder: Path, naming: Naming, findings: Findings) -> pd.DataFrame | None:
    """Tables with the same columns are stacked. Others are joined, on the patients present in all of them."""
    hint = next((file.id for file in manifest.clinical), None)
    clinical = {fold_name(name) for name in named_columns(manifest) if name not in manifest.volume}
    stacks: dict[frozenset[str], list[tuple[str, pd.DataFrame]]] = {}
    for file in manifest.radiomics:
        with findings.attempt():
            table = _read_table(file, folder, naming, hint, clinical, findings)
            stacks.setdefault(frozenset(table.columns), []).append((file.label, table))
    if sum(map(len, stacks.values())) < len(manifest.radiomics) or not stacks:
        return None
    remedy = "If the tables hold different sequences or regions, give each a `prefix`."
    tables = {}
    for stack in stacks.values():
        name = " and ".join(label for label, _ in stack)
        tables[name] = one_row_each(pd.concat(table for _, table in stack), name, findings, remedy)
    (first, leader), *others = tables.items()
    for name, table in others:
        check_overlap(name, table.index, first, leader.index, findings)
    features = pd.concat(tables.values(), axis=1, join="inner").sort_index()
    if features.columns.has_duplicates:
        shared = features.columns[features.columns.duplicated()]
        files = " and ".join(name for name, table in tables.items() if shared[0] in table)
        findings.error(files, f"share some columns but not all: {examples(shared)}. `drop` the odd ones. {remedy}")
        return None
    partial = {patient for table in tables.values() for patient in table.index} - set(features.index)
    findings.exclude(partial, "radiomics", "absent from some of the feature tables")
    empty = features.isna().all(axis=1)
    findings.exclude(features.index[empty], "radiomics", "every feature is missing")
    return features.loc[patient_index(features.index[~empty])]


def _read_table(
    file: FeatureTable, folder: Path, naming: Naming, hint: str | None, clinical: set[str], findings: Findings
) -> pd.DataFrame:
    table = Table(file, folder, file.id or hint)
    id_at = id_position(table, file.id, hint)
    labels = [id_at, *selectors(table, file)]
    dropped: dict[str, list[int]] = {}
    asked = _matching(table, file.columns) if file.columns else set(range(len(table.columns)))
    asked -= _matching(table, file.drop) | set(labels)
    for at in sorted(asked):
        name = table.columns[at]
        # Naming a column in full overrules a guess from its name.
        guess = "a row number" if at == 0 and is_row_counter(table, at) else not_a_feature(name)
        guess = None if name in file.columns else guess
        if reason := "a clinical column" if fold_name(name) in clinical else guess:
            dropped.setdefault(reason, []).append(at)
            asked.remove(at)
    numbers = table.numbers(sorted(set(range(len(table.columns))) - asked))
    patients, _ = patients_of_rows(table, file, numbers.labels, id_at, naming, "radiomics", findings)
    rows = numbers.labels.index.get_indexer(patients.index)
    values, is_text = numbers.values[rows], numbers.is_text[rows]
    for at in np.flatnonzero(is_text.any(axis=0)).tolist():
        if not np.isnan(values[:, at]).all():
            raise table.not_a_number(patients.index[is_text[:, at].argmax()], at)
        dropped.setdefault("text", []).append(at)
        asked.remove(at)
    for reason, positions in dropped.items():
        if names := [table.columns[at] for at in positions if table.columns[at]]:
            findings.note(table.name, f"not used as features ({reason}): {examples(names, 10)}.")
    _refuse_unread_numbers(table, dropped.get("text", []), list(patients.index))
    if not asked:
        raise Unreadable(table.name, f"has no column of features among {examples(table.columns)}.")
    names = pd.Index([(file.prefix or "") + table.columns[at] for at in sorted(asked)])
    if names.has_duplicates:
        raise Unreadable(table.name, "several columns have this name. Rename them.", names[names.duplicated()][0])
    features = pd.DataFrame(values[:, sorted(asked)], list(patients), names)
    return one_row_each(features, table.name, findings, REPEAT_REMEDY)


def _refuse_unread_numbers(table: Table, positions: list[int], rows: list[int]) -> None:
    """A whole column of `12%` or `1,500` is a feature that was not understood, and no text to pass over."""
    for at, text in table.text(positions).loc[rows].items() if positions else ():
        numeric = text.str.fullmatch(r"[-+<>(]?\d[\d., ]*\)? ?(%|[a-z]{1,2}[23²³]?)?")
        if (numeric & ~text.str.fullmatch(r"\d+\.\d\d?\.\d+")).mean() > 0.5:
            raise table.not_a_number(numeric.idxmax(), at)


def _matching(table: Table, patterns: list[str]) -> set[int]:
    matched: set[int] = set()
    for pattern in patterns:
        found = {at for at, name in enumerate(table.columns) if name == pattern or fnmatchcase(name, pattern)}
        if not found:
            raise Unreadable(table.name, f"no such column. {suggestion(pattern, table.columns)}", pattern)
        matched |= found
    return matched
