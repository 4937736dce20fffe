"""Which rows of a table with a row per patient are used, and whose they are."""

import re

import pandas as pd
import pyarrow as pa

from gliomics.cohort.cells import fold
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import Naming, choose_samples, is_blank
from gliomics.cohort.manifest import PatientTable
from gliomics.cohort.tables import Table
from gliomics.core.wording import examples

REPEAT_REMEDY = "Correct them, or pick one row for each patient with `where` or `earliest`."
# In order of preference, as a patient's id is better than a sample's.
ID_NAMES = (
    re.compile(r"(bcr)?(patient|subject|participant|case|brats\d*(subject)?)(id|identifier|barcode|name)?"),
    re.compile(r"p?id|(tumou?r)?(sample)?(id|barcode)|sample"),
)


def is_id_name(name: str, pattern: re.Pattern[str] | None = None) -> bool:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return any(known.fullmatch(letters) for known in ([pattern] if pattern else ID_NAMES))


def id_position(table: Table, declared: str | None, hint: str | None = None) -> int:
    """The declared id column; else the one named as in the clinical table, or like an id; else the first."""
    if declared is not None:
        return table.position(declared)
    if hint is not None and (at := table.find(hint)) is not None:
        return at
    for pattern in ID_NAMES:
        named = [at for at, name in enumerate(table.columns[:100]) if is_id_name(name, pattern)]
        if len(named) > 1:
            names = examples(table.columns[at] for at in named)
            raise Unreadable(table.name, f"any of {names} could be the patient's id. Name one as the table's `id`.")
        if named:
            return named[0]
    first = next((at for at in range(len(table.columns)) if any(any(row[at : at + 1]) for row in table.sample)), 0)
    if is_row_counter(table, first):
        raise Unreadable(table.name, "its first column may only number the rows. Set `id` to a name, or `column 1`.")
    return first


def is_row_counter(table: Table, position: int) -> bool:
    """Whether a column is the unnamed row index that pandas and R write."""
    unnamed = re.fullmatch(r"|X|index|Unnamed: \d+|\.\.\.\d+", table.columns[position])
    return bool(unnamed) and all(
        re.fullmatch(r"0|[1-9]\d*", "".join(row[position : position + 1])) for row in table.sample
    )


def selectors(table: Table, file: PatientTable) -> list[int]:
    """The columns that `where` and `earliest` read."""
    return [table.position(name) for name in (*file.where, file.earliest) if name is not None]


def patients_of_rows(
    table: Table, file: PatientTable, text: pd.DataFrame, id_at: int, naming: Naming, source: str, findings: Findings
) -> tuple[pd.Series, set[str]]:
    """The patient of each row that is used, by row number, and the patients whom `where` leaves no row."""
    labels = text[id_at]
    # TCGA's own files have three header lines.
    labels = labels[(labels != table.columns[id_at]) & ~labels.str.startswith("CDE_ID:") | (labels == "")]
    blank = is_blank(labels)
    if blank.any():
        findings.warn(table.name, f"rows {examples(labels.index[blank])} have no id and are left out.")
        findings.exclude((f"row {row} of {table.name}" for row in labels.index[blank]), source, "no id")
    labels = labels[~blank]
    filtered: set[str] = set()
    for column, allowed in file.where.items():
        values = text.loc[labels.index, table.position(column)]
        passes = values.map(fold).isin([fold(value) for value in allowed])
        if not passes.any():
            raise Unreadable(table.name, f"`where` keeps no row. The column holds {examples(values, 10)}.", column)
        findings.exclude(labels[~passes], source, f"{column} is not {' or '.join(allowed)}")
        filtered.update(naming.of(file)(label).patient for label in labels[~passes])
        labels = labels[passes]
    patients = choose_samples(labels, naming.of(file), source, findings)
    if patients.empty:
        raise Unreadable(table.name, f"no row names a baseline sample. Its ids are {examples(labels)}.", file.id)
    if file.earliest is not None:
        later = _later_rows(table, text.loc[patients.index, table.position(file.earliest)], patients, file.earliest)
        findings.exclude(labels[later.index[later]], source, f"a row with a later {file.earliest}")
        patients = patients[~later]
    return patients, filtered - set(patients)


def _later_rows(table: Table, text: pd.Series, patients: pd.Series, column: str) -> pd.Series:
    order = pd.Series(table.to_numbers(pa.array(text))[0], text.index)
    if order.isna().all():
        order = pd.to_datetime(text.where(text.str.match(r"\d{4}\D")), format="ISO8601", errors="coerce", utc=True)
    unknown = order.isna() & patients.duplicated(keep=False)
    if unknown.any():
        message = f"`earliest` needs numbers or dates such as 2020-12-31, but finds {examples(text[unknown])}."
        raise Unreadable(table.name, message, column, patients[unknown].iloc[0])
    return order > order.groupby(patients).transform("min")
