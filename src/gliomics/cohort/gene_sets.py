"""Gene sets, from GMT files: on each line a name, a description and the genes, with tabs between."""

from collections.abc import Collection
from functools import cache

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.genes import symbol
from gliomics.cohort.manifest import Manifest
from gliomics.cohort.matrices import Context
from gliomics.cohort.rows import open_text
from gliomics.core.wording import count, examples

MAX_CHARACTERS = 200_000_000


def read_gene_sets(manifest: Manifest, context: Context, findings: Findings) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    spelled = cache(symbol)
    for file in manifest.gene_sets:
        with findings.attempt():
            with open_text(file, context.folder, file.encoding) as (stream, _):
                text = stream.read(MAX_CHARACTERS)
            if len(text) == MAX_CHARACTERS:
                raise Unreadable(file.label, f"is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
            lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
            if not lines:
                raise Unreadable(file.label, "is empty. Is it the right file?")
            for number, line in lines:
                if line.startswith("#"):
                    continue
                name, *fields = (field.strip().strip('"') for field in line.split("\t"))
                genes = list(dict.fromkeys(filter(None, map(spelled, fields[1:]))))
                if not name or not genes:
                    remedy = "A GMT line has a name, a description and genes, with tabs between."
                    raise Unreadable(file.label, f"line {number} is no gene set: {line[:60]!r}. {remedy}")
                if set(sets.setdefault(name, genes)) != set(genes):
                    raise Unreadable(file.label, f"line {number} gives {name!r} again, with other genes. Rename it.")
    return sets


def check_gene_overlap(sets: dict[str, list[str]], measured: Collection[str], findings: Findings) -> None:
    """Point out gene sets that share under a tenth of the shorter list of genes with the data."""
    listed = {gene for genes in sets.values() for gene in genes}
    shared = len(listed.intersection(measured))
    message = f"{shared:,} of their {count(len(listed), 'gene')} are among the {len(measured):,} measured."
    if shared >= min(len(listed), len(measured)) / 10:
        findings.note("gene_sets", message)
        return
    sides = f"The sets have {examples(sorted(listed), 3)}; expression has {examples(measured, 3)}."
    report = findings.warn if shared else findings.error
    report("gene_sets", f"{message} {sides} Use one kind of id in both, or give expression an `annotation`.")
