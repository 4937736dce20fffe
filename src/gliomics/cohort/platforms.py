"""The platforms that regulate expression, such as copy number, methylation and miRNA, and the genes of their probes."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.genes import SYMBOL_COLUMN, read_annotation, symbol, symbols
from gliomics.cohort.manifest import Manifest, PlatformTable, Targets
from gliomics.cohort.matrices import Context, collapse, read_matrix
from gliomics.cohort.tables import Table
from gliomics.core.wording import count, examples

_MIRNA = re.compile(r"(?:hsa-)?((?:mir|let)-\d+[a-z]*)(?:-(\d+))?(?:-([35]p))?")
_PROBE_COLUMN = re.compile(r"mirna|probe([ _.]?id)?", re.IGNORECASE)
_GENE_COLUMN = re.compile(rf"(target[ _.]?)?gene|target|{SYMBOL_COLUMN.pattern}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Platform:
    """`values` is patients by probes. `targets` has a row for each `probe` and `gene` that it may regulate."""

    values: pd.DataFrame
    targets: pd.DataFrame


def read_platforms(manifest: Manifest, context: Context, findings: Findings) -> dict[str, Platform]:
    platforms = {}
    for name, file in manifest.platforms.items():
        with findings.attempt():
            platforms[name] = _read_platform(name, file, context, findings)
    return platforms


def _read_platform(name: str, file: PlatformTable, context: Context, findings: Findings) -> Platform:
    """Repeats of a probe are averaged. Without `targets` or `gene_pattern`, each probe is a gene."""
    values = read_matrix(file, context, name, findings)
    lookup = read_annotation(file.annotation, context.folder)
    if file.targets is None and file.gene_pattern is None:
        genes = symbols(list(values.columns), lookup, file.label, findings)
        values = collapse(values, genes, "mean", file.label, findings)
        if values.columns.str.match(r"(?i)hsa-|cg\d{8}").mean() > 0.5:
            message = f"names probes, not genes: {examples(values.columns, 3)}. Give `targets` or `gene_pattern`."
            raise Unreadable(file.label, message)
        return Platform(values, pd.DataFrame({"probe": values.columns, "gene": values.columns}))
    values = collapse(values, [probe or None for probe in values.columns], "mean", file.label, findings)
    if file.targets is not None:
        pairs = _listed_targets(list(values.columns), file.targets, context.folder)
    else:
        genes = values.columns.str.extract(file.gene_pattern, expand=False)
        pairs = pd.DataFrame({"probe": values.columns, "gene": genes}).dropna()
    # Illumina's annotation lists a probe's genes with semicolons between.
    split = {text: [symbol(lookup.get(part, part)) for part in text.split(";")] for text in pairs["gene"].unique()}
    pairs = pairs.assign(gene=pairs["gene"].map(split)).explode("gene").dropna().drop_duplicates()
    unmatched = values.columns.difference(pairs["probe"].unique())
    if pairs.empty:
        raise Unreadable(file.label, f"no probe has a gene: {examples(unmatched)}. Correct `gene_pattern`.")
    if len(unmatched):
        findings.note(
            file.label, f"{len(unmatched):,} of {count(values.shape[1], 'probe')} have no gene: {examples(unmatched)}."
        )
    return Platform(values, pairs.sort_values(["probe", "gene"], ignore_index=True))


def _listed_targets(probes: list[str], file: Targets, folder: Path) -> pd.DataFrame:
    table = Table(file, folder, file.probe)
    columns = [_column(table, file.probe, _PROBE_COLUMN), _column(table, file.gene, _GENE_COLUMN)]
    listed = table.text(columns)[columns].set_axis(["listed", "gene"], axis=1).drop_duplicates()
    matches = match_probes(probes, list(listed["listed"].unique()))
    if not matches:
        message = (
            f"lists none of the probes. It has {examples(listed['listed'], 3)}; the platform has {examples(probes, 3)}."
        )
        raise Unreadable(table.name, f"{message} Check its `probe` column.")
    return pd.DataFrame(matches, columns=["probe", "listed"]).merge(listed)[["probe", "gene"]]


def _column(table: Table, declared: str | None, usual: re.Pattern[str]) -> int:
    if declared is not None:
        return table.position(declared)
    named = [at for at, name in enumerate(table.columns) if usual.fullmatch(name)]
    if len(named) != 1:
        raise Unreadable(table.name, f"name its `probe` and `gene` columns, among {examples(table.columns, 10)}.")
    return named[0]


def match_probes(probes: list[str], listed: list[str]) -> list[tuple[str, str]]:
    """Pairs of names for one probe, whatever their letter case.

    A miRNA without such a match takes the names that agree in number, and in locus and arm where both give them.
    So the precursor mir-16-1 takes miR-16-5p and miR-16-1-3p, and the old name miR-21 takes both arms.
    """
    by_name, by_number = defaultdict(list), defaultdict(list)
    for name in listed:
        by_name[_spelling(name)].append(name)
        if mirna := _MIRNA.fullmatch(_spelling(name)):
            by_number[mirna[1]].append((name, mirna))
    pairs = []
    for probe in probes:
        names = by_name.get(_spelling(probe), [])
        if not names and (ours := _MIRNA.fullmatch(_spelling(probe))):
            for name, theirs in by_number[ours[1]]:
                if all(a is None or b is None or a == b for a, b in zip(ours.groups(), theirs.groups(), strict=True)):
                    names = [*names, name]
        pairs += [(probe, name) for name in names]
    return pairs


def _spelling(name: str) -> str:
    """R turns the hyphens of column names into dots."""
    return re.sub(r"[._]", "-", name.casefold())
