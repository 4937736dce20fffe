"""The clinical tables, joined by patient, and the covariates in them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gliomics.cohort.cells import MISSING, MISSING_NUMBER, fold, fold_name
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming, check_overlap, one_row_each, patient_index
from gliomics.cohort.manifest import Covariate, Manifest, PatientTable
from gliomics.cohort.patient_rows import REPEAT_REMEDY, id_position, patients_of_rows, selectors
from gliomics.cohort.tables import NUMBER_REMEDY, Table
from gliomics.core.wording import count, examples, suggestion

MAX_CATEGORIES = 50
_MISSING_CODES = (-9999, -999, -99, 999, 9999, 99999)
_DATE = r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}([ T].*)?"


@dataclass(frozen=True)
class Column:
    """A clinical column, for every patient: as `text` ("" where missing) and as `numbers` (NaN where it is none)."""

    file: str
    name: str
    text: pd.Series
    numbers: pd.Series

    def fault(self, patients: pd.Series, finding: str, remedy: str) -> Unreadable:
        """The error for the patients marked True."""
        ids = patients.index[patients]
        found = f"{examples(self.text[ids])} for {count(len(ids), 'patient')} ({examples(ids, 10)})"
        return Unreadable(self.file, f"{finding}: {found}. {remedy}", self.name, ids[0])

    @property
    def words(self) -> pd.Series:
        """Marks the cells that are neither numbers nor missing."""
        return self.numbers.isna() & ~self.text.map(fold).isin(MISSING_NUMBER)

    def as_numbers(self, remedy: str = NUMBER_REMEDY) -> pd.Series:
        if self.words.any():
            raise self.fault(self.words, "not a number", remedy)
        others = self.numbers[~self.numbers.isin(_MISSING_CODES)]
        codes = self.numbers.isin(_MISSING_CODES) & (self.numbers.abs() > 4 * others.abs().max())
        if codes.any() and others.count() >= 5:
            raise self.fault(codes, "looks like a code for missing", "List it under `missing` in cohort.yml.")
        return self.numbers


class Clinical:
    """Every patient of any clinical table, apart from the `filtered` ones, whom a table's `where` leaves out."""

    def __init__(self, manifest: Manifest, folder: Path, naming: Naming, findings: Findings) -> None:
        self.parts: list[tuple[Table, pd.DataFrame]] = []
        self.naming = naming
        self.filtered: set[str] = set()
        self.complete = True
        for file in manifest.clinical:
            complete, self.complete = self.complete, False
            with findings.attempt():
                self._read(file, folder, named_columns(manifest), findings)
                self.complete = complete
        self.patients = patient_index({patient for _, text in self.parts for patient in text.index} - self.filtered)
        for table, text in self.parts[1:]:
            first, first_text = self.parts[0]
            # Tables with the same columns are stacked, and need share no patient.
            if not set(text.columns) <= set(first_text.columns):
                check_overlap(table.name, text.index, first.name, first_text.index, findings)

    def _read(self, file: PatientTable, folder: Path, names: list[str], findings: Findings) -> None:
        table = Table(file, folder, file.id)
        id_at = id_position(table, file.id)
        held = {name: at for name in names if (at := table.find(name)) is not None}
        text = table.text([id_at, *selectors(table, file), *held.values()])
        patients, filtered = patients_of_rows(table, file, text, id_at, self.naming, "clinical", findings)
        text = text.loc[patients.index, list(held.values())].set_axis(list(held), axis=1).set_axis(list(patients))
        missing = MISSING | {fold(word) for word in file.missing}
        text = text.map(lambda cell: "" if fold(cell) in missing else cell)
        self.parts.append((table, one_row_each(text, table.name, findings, REPEAT_REMEDY)))
        self.filtered |= filtered

    def has(self, name: str) -> bool:
        return any(name in text for _, text in self.parts)

    def column(self, name: str, covariate: Covariate | None = None) -> Column:
        """A column from whichever tables have it. They must agree where they overlap."""
        recode = {}
        if covariate is not None:
            recode = {fold(old): new for old, new in covariate.recode.items()}
            recode |= {fold(word): "" for word in covariate.missing}
        merged = None
        for table, part in self.parts:
            if name in part:
                text = part[name].reindex(self.patients, fill_value="").map(lambda cell: recode.get(fold(cell), cell))
                numbers = pd.Series(table.to_numbers(pa.array(text, pa.string()))[0], self.patients)
                merged = _merge(merged, Column(table.name, name, text.astype(object), numbers))
        if merged is None:
            known = [column for table, _ in self.parts for column in table.columns]
            files = " and ".join(table.name for table, _ in self.parts)
            raise Unreadable(files, f"no such column. {suggestion(name, known)}", name)
        return merged


def _merge(old: Column | None, new: Column) -> Column:
    if old is None:
        return new
    known = old.text != ""
    differs = known & (new.text != "") & (old.text.map(fold) != new.text.map(fold)) & (old.numbers != new.numbers)
    if differs.any():
        raise new.fault(differs, f"disagrees with {old.file}", "Correct the values, or rename one of the columns.")
    text, numbers = old.text.where(known, new.text), old.numbers.where(known, new.numbers)
    return Column(f"{old.file} and {new.file}", old.name, text, numbers)


def refuse_outcome(column: Column, manifest: Manifest, role: str) -> None:
    """Names are compared as a table finds its columns, so no other spelling of an outcome's gets through."""
    if fold_name(column.name) in map(fold_name, _outcome_columns(manifest)):
        raise Unreadable(column.file, f"is part of an outcome, so it cannot be {role}. Name another.", column.name)


def _outcome_columns(manifest: Manifest) -> list[str]:
    ends = manifest.endpoints.values()
    return [name for end in ends for name in (end.time, end.event, end.censored_time) if name is not None]


def named_columns(manifest: Manifest) -> list[str]:
    """Every clinical column that the manifest uses."""
    covariates = [*manifest.covariates.items(), ("site", manifest.site), ("strata", manifest.strata)]
    names = [own for name, entry in covariates if entry is not None for own in entry.cpg or [entry.column or name]]
    if (label := manifest.label) is not None:
        names += [name for name in (label.column, label.time) if isinstance(name, str)]
    names += [entry.column or name for name, entry in manifest.scores.items()]
    names += [] if manifest.split is None else [manifest.split.column]
    return list(dict.fromkeys([*_outcome_columns(manifest), *names, *manifest.volume]))


def as_covariate(column: Column, kind: str | None) -> pd.Series:
    """Floats where at least half of the values are numbers, and otherwise categories."""
    if kind == "number" or (kind is None and column.numbers.count() >= column.words.sum()):
        return column.as_numbers(f"{NUMBER_REMEDY} For categories, give the covariate `type: category`.")
    values = column.text[column.text != ""]
    if kind is None and values.str.fullmatch(_DATE).mean() > 0.5:
        raise Unreadable(column.file, "holds dates, which are no covariate. Give an age or a year.", column.name)
    if kind is None and values.str.match(r"[<>~]?\s*[-+]?\d").all() and values.nunique() > 10:
        raise column.fault(column.words, "not a number", f"{NUMBER_REMEDY} For categories, set `type: category`.")
    folded = values.map(fold)
    if kind is None and folded.nunique() > MAX_CATEGORIES:
        found = f"has {folded.nunique()} categories, over the limit of {MAX_CATEGORIES}: {examples(values)}"
        raise Unreadable(column.file, f"{found}. Is it an id or free text?", column.name)
    # 'male' and 'Male' are one category, under its commonest spelling; the sort settles ties.
    spelling = {fold(value): value for value in values.value_counts().sort_index().sort_values(kind="stable").index}
    spelling |= {key: key for key in spelling if key.lstrip("-").isdecimal()}
    return folded.map(spelling).reindex(column.text.index, fill_value=np.nan).astype(object).astype("category")
