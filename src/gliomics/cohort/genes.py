"""One spelling for each gene, shared by expression, platforms, mutations and gene sets."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.manifest import Annotation
from gliomics.cohort.tables import Table
from gliomics.core.wording import count, examples

SYMBOL_COLUMN = re.compile(r"(hugo|hgnc|gene|approved)?[ _.]?symbol|(external_)?gene[ _.]?name", re.IGNORECASE)
ACCESSION = re.compile(r"(ENS[A-Z]*G\d+|\d+)(\.\d+)?")
# Old symbols that have one successor: those of the glioma pathway genes, and those that spreadsheets take for dates.
RENAMED = {
    "FOXO1A": "FOXO1",
    "FOXO3A": "FOXO3",
    "MLLT7": "FOXO4",
    "FRAP1": "MTOR",
    "KRAS2": "KRAS",
    "SEP15": "SELENOF",
    "SEPT15": "SELENOF",
    "MARC1": "MTARC1",
    "MARC2": "MTARC2",
    **{f"SEPT{number}": f"SEPTIN{number}" for number in (*range(1, 13), 14)},
    **{f"MARCH{number}": f"MARCHF{number}" for number in range(1, 12)},
}
# The pathway genes of "iBAG: integrative Bayesian analysis of high-dimensional multiplatform genomics data".
IBAG_GENES = """AKT1 AKT2 AKT3 ARAF BRAF CBL CCND1 CCND2 CDK4 CDK6 CDKN2A CDKN2B CDKN2C EGFR ERBB2 ERBB3 FGFR1 FGFR2
FOXO1 FOXO3 FOXO4 GAB1 GRB2 HRAS IGF1R IRS1 KRAS MDM2 MDM4 MET NF1 NRAS PDGFRA PDGFRB PDPK1 PIK3C2B PIK3C2G PIK3CA
PIK3CB PIK3CD PIK3CG PIK3R1 PIK3R2 PTEN RAF1 RB1 SPRY2 SRC TP53""".split()  # noqa: SIM905
_PLAIN = re.compile(r"[A-Z][A-Z0-9]*")
_MONTH = "|".join(("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"))
_DATES = [
    re.compile(rf"(?P<day>\d\d?)[-. ]+(?P<month>{_MONTH})[a-z]*([-. ]\d+)?", re.IGNORECASE),
    re.compile(rf"(?P<month>{_MONTH})-(?P<day>\d\d)", re.IGNORECASE),
    # SEPT7 can also become 1 September 2007, so the first of a month in those years has no one answer.
    re.compile(r"(?!20(0\d|1[0-5])-\d\d-01)\d{4}-(?P<month>\d\d)-(?P<day>\d\d)([T ].*)?"),
    re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ].*)?"),
]


def symbol(name: str) -> str | None:
    """A gene's symbol, or None where the name is empty or is a date that several genes could have become."""
    if _PLAIN.fullmatch(name) and "ORF" not in name:
        return RENAMED.get(name, name)
    parts = [part.strip().rstrip(".") for part in unicodedata.normalize("NFKC", name).upper().split("|")]
    name = next((part for part in parts if not ACCESSION.fullmatch(part)), parts[0])
    if name in ("", "?", "-", "---"):
        return None
    if date := next(filter(None, (pattern.fullmatch(name) for pattern in _DATES)), None):
        month, day = date.groupdict().get("month", "").lower(), int(date.groupdict().get("day", 0))
        if month in ("sep", "09"):
            return RENAMED.get(f"SEPT{day}")
        # 1-Mar and 2-Mar may have been MARCH1 and MARCH2, or MARC1 and MARC2.
        return RENAMED.get(f"MARCH{day}") if month in ("mar", "03") and day > 2 else None
    return RENAMED.get(name) or re.sub(r"^(C(?:\d+|X|Y))ORF(?=\d)", r"\1orf", name)


def symbols(names: Sequence[str], lookup: dict[str, str], file: str, findings: Findings) -> list[str | None]:
    """The symbol of each name, through an annotation's `lookup` where it has one. Reports what changed."""
    found = {name: symbol(lookup.get(_unversioned(name), name) if lookup else name) for name in dict.fromkeys(names)}
    bare = [name for name, new in found.items() if new is not None and ACCESSION.fullmatch(new)]
    if len(bare) > len(found) / 2 and lookup:
        raise Unreadable(
            file, f"`annotation` lacks most of its ids, such as {examples(bare)}. It has {examples(lookup)}."
        )
    if len(bare) > len(found) / 2:
        findings.warn(file, f"names genes by ids such as {examples(bare, 3)}. For symbols, give an `annotation` file.")
    else:
        # Among symbols, a bare number is an id without one, or a date that a spreadsheet shows as a number.
        found |= {name: None for name in bare if lookup or name.isdecimal()}
    if found and not any(found.values()):
        raise Unreadable(file, f"no gene symbol is among {examples(found)}. Check the column of genes.")
    if lost := [name for name, new in found.items() if new is None]:
        message = f"{count(len(lost), 'name')} left out, as no one gene symbol fits: {examples(lost)}."
        findings.warn(file, f"{message} Dates among them are symbols that a spreadsheet changed.")
    if changed := [f"{name} to {new}" for name, new in found.items() if new not in (None, name)]:
        findings.note(file, f"{count(len(changed), 'gene name')} changed: {examples(changed)}.")
    return [found[name] for name in names]


def _unversioned(name: str) -> str:
    return match[1] if (match := ACCESSION.fullmatch(name)) else name


def read_annotation(file: Annotation | None, folder: Path) -> dict[str, str]:
    """Symbols by id, from two columns or from one of `SYMBOL|ENTREZ`. An id with several symbols is left out."""
    if file is None:
        return {}
    table = Table(file, folder, file.id)
    if file.symbol is None and all("|" in row[0] for row in table.sample):
        pairs = {(name.rpartition("|")[2], name.partition("|")[0]) for name in table.text([0])[0]}
    else:
        named = [at for at, name in enumerate(table.columns) if SYMBOL_COLUMN.fullmatch(name)]
        symbol_at = table.position(file.symbol) if file.symbol else next(iter(named), None)
        if symbol_at is None or (file.id is None and len(table.columns) != 2):
            raise Unreadable(table.name, f"name its `id` and `symbol` columns, among {examples(table.columns, 10)}.")
        id_at = table.position(file.id) if file.id else 1 - symbol_at
        text = table.text([id_at, symbol_at])
        pairs = {(_unversioned(key), name) for key, name in zip(text[id_at], text[symbol_at], strict=True)}
    answers: dict[str, list[str]] = {}
    for key, name in sorted(pairs):
        if name not in ("", "NA"):
            answers.setdefault(key, []).append(name)
    return {key: names[0] for key, names in answers.items() if len(names) == 1}
