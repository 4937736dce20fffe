"""A table as users save it: finds its header, and serves its columns as text or as numbers."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gliomics.cohort import cells, rows
from gliomics.cohort.findings import Unreadable
from gliomics.cohort.manifest import TableFile
from gliomics.core.wording import suggestion

MAX_ROWS = 10_000_000
MAX_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Numbers:
    """A table's `values`, with the `labels` asked for as text. Both have the table's rows, in order.

    `is_text` marks the cells that are neither numbers nor missing; they and the label columns are NaN in `values`.
    """

    labels: pd.DataFrame
    values: np.ndarray
    is_text: np.ndarray


class Table:
    """Columns are addressed by position, as names may repeat. Rows are numbered as in a spreadsheet.

    The header is the first row that has the column `wanted`, or else the first that is mostly distinct names.
    """

    def __init__(self, file: TableFile, folder: Path, wanted: str | None = None) -> None:
        self.file, self.folder, self.name = file, folder, file.label
        self._sheet: pa.ListArray | None = None
        self.delimiter = ""
        if file.posix.lower().endswith(rows.WORKBOOKS):
            sheet, title = rows.worksheet(file, folder, wanted)
            self._sheet, head, self.name = rows.as_block(sheet), sheet[:1000], f"{file.label} [{title}]"
        else:
            head, self.delimiter = rows.text_head(file, folder)
        self.head = [[cell.strip() for cell in row] for row in head]
        self.header_row = file.header or _header_row(self.head, wanted)
        self.sample = [row for row in self.head[self.header_row :] if any(row)]
        if not self.sample:
            raise Unreadable(self.name, "has no rows of data below a header. Is it the right file?")
        self.columns = _column_names(self.head[self.header_row - 1], self.sample)
        if len(self.columns) > MAX_COLUMNS:
            raise Unreadable(self.name, f"is over the limit of {MAX_COLUMNS:,} columns. Keep only those you need.")

    def find(self, name: str) -> int | None:
        """The position of a column: by its exact name, or else ignoring letter case and spacing.

        A column without a name answers to `column 1`, `column 2` and so on.
        """
        matches = [at for at, column in enumerate(self.columns) if column == name]
        matches = matches or [at for at, column in enumerate(self._folded) if column == cells.fold_name(name)]
        if len(matches) > 1:
            raise Unreadable(self.name, f"{len(matches)} columns have this name. Rename all but one.", name)
        return matches[0] if matches else None

    def position(self, name: str) -> int:
        if (at := self.find(name)) is None:
            raise Unreadable(self.name, f"no such column. {suggestion(name, self.columns)}", name)
        return at

    @cached_property
    def _folded(self) -> list[str]:
        return [cells.fold_name(column) or f"column {at}" for at, column in enumerate(self.columns, 1)]

    @cached_property
    def decimal(self) -> str | None:
        sample = itertools.islice(itertools.chain.from_iterable(self.sample), 5000)
        return self.file.decimal or (cells.decimal_mark(list(sample)) if self.delimiter else None)

    def to_numbers(self, text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """Values, and the positions of the text, for cells of this table."""
        # Semicolons come from the countries where 1.500 can be fifteen hundred.
        return cells.to_numbers(text, self.decimal, ".," if self.delimiter == ";" else ",", self.file.missing)

    def text(self, positions: Sequence[int]) -> pd.DataFrame:
        """The columns at `positions`, stripped of spaces, labelled by position and row number."""
        return pd.concat([self._text(numbers, flat, positions) for numbers, flat in self._blocks()])

    def numbers(self, labels: Sequence[int]) -> Numbers:
        width = len(self.columns)
        numeric = np.ones(width, bool)
        numeric[list(labels)] = False
        texts, values, is_text = [], [], []
        for numbers, flat in self._blocks():
            texts.append(self._text(numbers, flat, labels))
            block, words = self.to_numbers(_blank_out(flat, np.tile(numeric, len(numbers))))
            values.append(block.reshape(-1, width))
            is_text.append(np.zeros(values[-1].shape, bool))
            is_text[-1].flat[words] = True
        return Numbers(pd.concat(texts), np.concatenate(values), np.concatenate(is_text))

    def not_a_number(self, row: int, position: int) -> Unreadable:
        """The error for one cell that should have been a number."""
        found = self.text([position]).at[row, position]
        return Unreadable(self.name, f"row {row} holds {found[:80]!r}. {NUMBER_REMEDY}", self.columns[position])

    def _text(self, numbers: np.ndarray, flat: pa.Array, positions: Sequence[int]) -> pd.DataFrame:
        starts = np.arange(len(numbers)) * len(self.columns)
        columns = {at: pc.utf8_trim_whitespace(flat.take(starts + at)) for at in positions}
        return pd.DataFrame({at: text.to_numpy(zero_copy_only=False) for at, text in columns.items()}, numbers)

    def _blocks(self) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """Row numbers, and those rows' cells end to end, without empty rows, comments or repeats of the header."""
        width, seen = len(self.columns), 0
        blocks = rows.text_blocks(self.file, self.folder, self.delimiter) if self._sheet is None else [self._sheet]
        for block in blocks:
            numbers = np.arange(len(block)) + seen + 1
            seen += len(block)
            if seen > MAX_ROWS:
                raise Unreadable(self.name, f"is over the limit of {MAX_ROWS:,} rows. Keep only those you need.")
            above = max(self.header_row + 1 - numbers[0], 0)
            block, numbers = block[above:], numbers[above:]
            odd = self._odd_rows(block)
            if odd.any():
                # Spreadsheets can export a million empty rows, too many to look at one by one.
                filled = pc.binary_length(pc.binary_join(block, "")).to_numpy() > 0
                block, numbers, odd = block.filter(filled), numbers[filled], odd[filled]
                mended = {at: self._mend(numbers[at], block[at].as_py()) for at in np.flatnonzero(odd)}
                kept = {at: row for at, row in mended.items() if row is not None}
                order = np.concatenate([np.flatnonzero(~odd), np.array(list(kept), np.intp)])
                block = pa.concat_arrays([block.filter(~odd), rows.as_block(list(kept.values()))]).take(order.argsort())
                numbers = numbers[np.sort(order)]
            yield numbers, block.flatten()[: len(numbers) * width]

    def _odd_rows(self, block: pa.ListArray) -> np.ndarray:
        """The few rows that need a closer look: by their width, or by their first named cell."""
        odd = pc.list_value_length(block).to_numpy() != len(self.columns)
        lead = next((at for at, name in enumerate(self.columns) if name), 0)
        first = pc.utf8_trim_whitespace(block.values.take(block.offsets.to_numpy()[:-1][~odd] + lead))
        suspect = pc.or_(pc.is_in(first, pa.array(["", self.columns[lead]])), pc.starts_with(first, "#"))
        odd[~odd] = suspect.to_numpy(zero_copy_only=False)
        return odd

    def _mend(self, number: int, row: list[str]) -> list[str] | None:
        row, width = [cell.strip() for cell in row], len(self.columns)
        filled = list(filter(None, row))
        is_comment = row and row[0].startswith(("#", "```")) and (len(row) != width or len(filled) == 1)
        if not filled or is_comment or filled == list(filter(None, self.columns)):
            return None
        named = max(at for at, name in enumerate(self.columns) if name) + 1
        if any(row[width:]) or (len(row) < named and len(row) > 1):
            remedy = "Look for a lost cell, or for a delimiter inside a cell that lacks quotation marks."
            raise Unreadable(self.name, f"row {number} has {len(row)} cells, but the header has {width}. {remedy}")
        return (row + [""] * width)[:width]


NUMBER_REMEDY = (
    "Write a plain number, or list the value under `missing` in cohort.yml. "
    "If it has a thousands separator or a decimal comma, set the table's `decimal` to '.' or ','."
)


def _blank_out(flat: pa.Array, keep: np.ndarray) -> pa.Array:
    """The same cells, null where not kept. No text is copied."""
    flat = flat if flat.offset == 0 else pa.concat_arrays([flat])
    valid = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return pa.Array.from_buffers(flat.type, len(flat), [valid, *flat.buffers()[1:]])


def _header_row(head: list[list[str]], wanted: str | None) -> int:
    if head and head[0][:1] in (["#1.2"], ["#1.3"]):  # GCT
        return 3
    plain = [(number, row) for number, row in enumerate(head, 1) if any(row) and not row[0].startswith("#")]
    if wanted is not None:
        for number, row in itertools.chain(plain, enumerate(head, 1)):
            if len(row) > 1 and cells.fold_name(wanted) in map(cells.fold_name, row):
                return number
    filled = sorted(sum(map(bool, row)) for _, row in plain)
    usual = filled[len(filled) * 3 // 4] if filled else 0
    for number, row in plain:
        names = len(set(filter(None, row)))
        # Above two columns, a header may lack the name of the first.
        if names > usual / 2 or (usual == 2 and row[0] == ""):
            return number
    return 1


def _column_names(header: list[str], sample: list[list[str]]) -> list[str]:
    names = [" ".join(name.split()) for name in header]
    if not any(names):
        return ["column 1"]
    names[0] = names[0].lstrip("# ")
    # R's write.table leaves out the cell above the row names.
    if all(len(row) == len(names) + 1 for row in sample) and any(row[-1] for row in sample):
        return ["", *names]
    return names
