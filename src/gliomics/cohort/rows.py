"""Turns a delimited file or a worksheet into blocks of rows of text, within the size limits."""

import csv
import datetime
import gzip
import io
import itertools
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook

from gliomics.cohort.findings import Unreadable
from gliomics.cohort.manifest import File, TableFile
from gliomics.core.wording import suggestion

MAX_CELLS = 500_000_000
MAX_LINE = 50_000_000
MAX_WORKBOOK_BYTES = 500_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_BLOCK = 1 << 21
_ROWS = pa.list_(pa.string())


def existing(file: File, folder: Path) -> Path:
    path = file.path(folder)
    if not path.is_file():
        raise Unreadable(file.label, "no such file. Paths in cohort.yml are relative to its folder, or absolute.")
    return path


@contextmanager
def open_text(file: File, folder: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[TextIO, BinaryIO]]:
    """The file as text, unzipped if it ends in .gz, and the bytes beneath it."""
    path = existing(file, folder)
    try:
        with path.open("rb") as raw:
            yield io.TextIOWrapper(gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw, encoding), raw
    except UnicodeError:
        remedy = "Save it as UTF-8, or give its `encoding` in cohort.yml, such as cp1252 or utf-16."
        raise Unreadable(file.label, f"is not {encoding.removesuffix('-sig')} text. {remedy}") from None
    except csv.Error as error:
        raise Unreadable(file.label, f"has a stray or unclosed quotation mark ({error}). Correct it.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise Unreadable(file.label, f"cannot be read ({cause}). Copy or download it again.") from None


def _line(stream: TextIO, file: File) -> str:
    line = stream.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise Unreadable(file.label, f"has a line over the limit of {MAX_LINE:,} characters. Is it the right file?")
    return line


def text_head(file: TableFile, folder: Path) -> tuple[list[list[str]], str]:
    """The first rows, and the delimiter: the one that gives the most lines one width."""
    lines: list[str] = []
    size = 0
    with open_text(file, folder, file.encoding) as (stream, _):
        while len(lines) < 1000 and (len(lines) < 12 or size < 100_000) and (line := _line(stream, file)):
            lines.append(line)
            size += len(line)
        if any("\0" in line for line in lines):
            raise UnicodeError

        def split(delimiter: str) -> list[list[str]]:
            return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))

        def agreement(delimiter: str) -> int:
            # Quoted text is masked, so that the delimiters inside it do not count.
            bare = "".join("".join(lines).split('"')[::2]).split("\n")
            widths = Counter(line.count(delimiter) for line in bare if delimiter in line and line[0] != "#")
            return max((widths[width] + widths[width - 1] for width in list(widths)), default=0)

        delimiter = max([file.delimiter] if file.delimiter else ["\t", ";", ",", "|"], key=agreement)
        return split(delimiter), delimiter


def text_blocks(file: TableFile, folder: Path, delimiter: str) -> Iterator[pa.ListArray]:
    cells = 0
    with open_text(file, folder, file.encoding) as (stream, raw):
        size = file.path(folder).stat().st_size
        while text := stream.read(_BLOCK) + _line(stream, file):
            block = _split(text, stream, delimiter)
            cells += len(block.values)
            # Judged from the share of the file read so far, so that an oversized one is refused at once.
            if cells * size / raw.tell() > MAX_CELLS:
                raise Unreadable(file.label, f"is over the limit of {MAX_CELLS:,} cells. Keep only the part you need.")
            yield block


def _split(text: str, rest: TextIO, delimiter: str) -> pa.ListArray:
    text = _without_plain_quotes(text, delimiter).removesuffix("\n")
    if '"' not in text and delimiter != " ":
        return pc.split_pattern(pa.array(text.split("\n"), pa.string()), delimiter)
    lines = [line + "\n" for line in text.split("\n")]
    # A quoted cell may run on past the end of the block.
    reader = csv.reader(itertools.chain(lines, rest), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    while reader.line_num < len(lines):
        rows.append(next(reader))
    return pa.array(rows, _ROWS)


def _without_plain_quotes(text: str, delimiter: str) -> str:
    """R quotes every label. Where no quote protects anything, dropping them all keeps the file on the fast path."""
    if '"' not in text:
        return text
    parts = f"\n{text}\n".split('"')
    edges, quoted = (delimiter, "\n"), "".join(parts[1::2])
    whole_cells = all(part.startswith(edges) for part in parts[2::2]) and all(p.endswith(edges) for p in parts[:-1:2])
    return "".join(parts)[1:-1] if whole_cells and not any(edge in quoted for edge in edges) else text


def worksheet(file: TableFile, folder: Path, wanted: str | None) -> tuple[list[list[str]], str]:
    """The rows and name of the manifest's sheet, or else of the first sheet that has the column `wanted`."""
    path = existing(file, folder)
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise Unreadable(file.label, f"unpacks to over {MAX_WORKBOOK_BYTES:,} bytes. Save it as CSV.")
        with CalamineWorkbook.from_path(path) as book:
            if file.sheet is not None and file.sheet not in book.sheet_names:
                raise Unreadable(file.label, f"has no sheet {file.sheet!r}. {suggestion(file.sheet, book.sheet_names)}")
            first = None
            for name in [file.sheet] if file.sheet else book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                rows = [[cell if type(cell) is str else _as_text(cell, file.decimal) for cell in row] for row in sheet]
                top = {cell.strip().casefold() for row in rows[:100] for cell in row}
                if top and (wanted is None or wanted.casefold() in top):
                    return rows, name
                first = first or (rows, name)
            return first or ([], "")
    except (CalamineError, OSError, zipfile.BadZipFile):
        raise Unreadable(file.label, "cannot be opened as a workbook. Save it again, without a password.") from None


def _as_text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    # True numbers are written with the mark of those that were typed as text, so that one rule reads both.
    return str(cell).removesuffix(".0").replace(".", decimal or ".")


def as_block(rows: list[list[str]]) -> pa.ListArray:
    return pa.array(rows, _ROWS)
