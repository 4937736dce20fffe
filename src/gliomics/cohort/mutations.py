"""Mutations, from MAF files or gene matrices: mutated, wild type or untested."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.genes import read_annotation, symbol, symbols
from gliomics.cohort.ids import Naming, check_overlap, choose_samples, is_blank, patient_index
from gliomics.cohort.manifest import Manifest, Mutations, PatientTable
from gliomics.cohort.matrices import Context, collapse, read_matrix
from gliomics.cohort.patient_rows import id_position, patients_of_rows, selectors
from gliomics.cohort.rows import WORKBOOKS, open_text
from gliomics.cohort.tables import Table
from gliomics.cohort.variants import passes_filters
from gliomics.core.wording import count, examples

SAMPLE, GENE, EFFECT = "Tumor_Sample_Barcode", "Hugo_Symbol", "Variant_Classification"
# The MAF classes that leave the protein as it is, and the Sequence Ontology's names for them.
SILENT = {"silent", "intron", "3'utr", "5'utr", "3'flank", "5'flank", "igr", "rna", "lincrna", "targeted_region"}
SILENT |= {"splice_region", "synonymous_variant", "intron_variant", "3_prime_utr_variant", "5_prime_utr_variant"}
# In a smaller cohort, such as one patient to score, it may be chance that nobody has a variant in a MAF.
ENOUGH_TO_EXPECT_A_VARIANT = 10
_NO_VARIANT = "Check the ids: a patient without a variant is wild type if listed as sequenced, and otherwise untested."


def read_mutations(
    manifest: Manifest, context: Context, findings: Findings, also: Iterable[str] = ()
) -> pd.DataFrame | None:
    """Every patient of the cohort has a row. A MAF without a `panel` is taken to cover every gene.

    The genes in `also` get a column even if no file names them.
    """
    parts = []
    for file in manifest.mutations:
        with findings.attempt():
            table = Table(file, context.folder, file.id or SAMPLE)
            if table.find(SAMPLE) is not None or table.find(EFFECT) is not None:
                parts.append((_read_maf(table, file, context, findings), not file.panel))
            else:
                parts.append((_read_gene_matrix(file, context, findings), False))
    if not parts:
        return None
    tested = {patient for calls, _ in parts for patient in calls.index}
    patients = patient_index(context.patients | tested)
    genes = pd.Index(sorted({gene for calls, _ in parts for gene in calls.columns}.union(also)), dtype=object)
    values = np.full((len(patients), len(genes)), np.nan)
    for calls, every_gene in parts:
        rows = patients.get_indexer(calls.index)
        values[rows] = np.fmax(values[rows], calls.reindex(columns=genes, fill_value=0 if every_gene else np.nan))
    if untested := len(patients) - len(tested):
        findings.note("mutations", f"{count(untested, 'patient')} untested: in no file, and not listed as sequenced.")
    return pd.DataFrame(values, patients, genes)


def _read_maf(table: Table, file: Mutations, context: Context, findings: Findings) -> pd.DataFrame:
    sample_at, gene_at, effect_at = table.position(file.id or SAMPLE), table.position(GENE), table.find(EFFECT)
    text = table.text([at for at in (sample_at, gene_at, effect_at) if at is not None])
    if (blank := is_blank(text[sample_at])).any():
        findings.warn(table.name, f"rows {examples(text.index[blank])} have no sample and are left out.")
    patients = choose_samples(text[sample_at][~blank], context.naming.of(file), "mutations", findings)
    if patients.empty:
        raise Unreadable(table.name, f"has no primary tumour among {examples(text[sample_at])}. Check `id_pattern`.")
    doubt = _NO_VARIANT if _may_lack_variants(context.patients, set(patients)) else ""
    check_overlap(table.name, set(patients), "the cohort", context.patients | context.barred, findings, doubt)
    sequenced = {*patients, *_sequenced_in_header(table, context.naming.of(file), findings)}
    if file.sequenced is not None:
        listed = _sequenced(file.sequenced, context, findings)
        check_overlap(file.sequenced.label, listed, table.name, sequenced, findings)
        sequenced |= listed
    text = text.loc[patients.index]
    if effect_at is not None and (silent := text[effect_at].str.casefold().isin(SILENT)).any():
        findings.note(table.name, f"{count(silent.sum(), 'silent or non-coding variant')} not counted.")
        text = text[~silent]
    text = text[passes_filters(table, file, text.index, findings)]
    lookup = read_annotation(file.annotation, context.folder)
    # The MAF format writes "Unknown" for a variant outside any gene.
    text = text[text[gene_at] != "Unknown"]
    genes = pd.Series(symbols(list(text[gene_at]), lookup, table.name, findings), text.index, dtype=object).dropna()
    panel = {name for name in map(symbol, file.panel) if name is not None}
    if panel and (outside := sorted(set(genes) - panel)):
        raise Unreadable(table.name, f"has variants in genes that its `panel` lacks: {examples(outside)}. Add them.")
    rows, columns = patient_index(sequenced), pd.Index(sorted(panel | set(genes)), dtype=object)
    calls = np.zeros((len(rows), len(columns)))
    calls[rows.get_indexer(patients[genes.index]), columns.get_indexer(genes)] = 1
    return pd.DataFrame(calls, rows, columns)[~rows.isin(context.barred)]


def _may_lack_variants(cohort: Collection[str], in_maf: Collection[str]) -> bool:
    """Whether chance could explain a MAF of other patients only. P1-T beside a cohort's P1 is a fault of the ids."""
    if len(cohort) >= ENOUGH_TO_EXPECT_A_VARIANT:
        return False
    return not any(re.search(rf"(?<![^\W_]){re.escape(own)}(?!\d)", other) for own in cohort for other in in_maf)


def _sequenced_in_header(table: Table, naming: Naming, findings: Findings) -> set[str]:
    """cBioPortal lists the sequenced samples in a comment above the header."""
    for row in table.head[: table.header_row]:
        if row and row[0].startswith("#sequenced_samples:"):
            return _patients(" ".join(row).split()[1:], naming, findings)
    return set()


def _sequenced(file: PatientTable, context: Context, findings: Findings) -> set[str]:
    """From a cBioPortal case list, a bare list of ids, or a table."""
    if file.id is None and not file.where and not file.posix.lower().endswith(WORKBOOKS):
        with open_text(file, context.folder, file.encoding) as (stream, _):
            lines = [line.strip() for line in stream.read(10_000_000).splitlines() if line.strip()]
        for line in lines:
            if line.startswith("case_list_ids:"):
                return _patients(line.split()[1:], context.naming.of(file), findings)
        known = context.patients | context.barred
        if len(lines) == 1 or (lines and context.naming.of(file)(lines[0]).patient in known):
            return _patients(lines, context.naming.of(file), findings)
    table = Table(file, context.folder, file.id)
    id_at = id_position(table, file.id)
    text = table.text([id_at, *selectors(table, file)])
    return set(patients_of_rows(table, file, text, id_at, context.naming, "mutations", findings)[0])


def _patients(labels: list[str], naming: Naming, findings: Findings) -> set[str]:
    return set(choose_samples(pd.Series(labels, dtype=object), naming, "mutations", findings))


def _read_gene_matrix(file: Mutations, context: Context, findings: Findings) -> pd.DataFrame:
    """A count of mutations above 1 is taken as mutated."""
    calls = read_matrix(file, context, "mutations", findings)
    values = np.nan_to_num(calls.to_numpy())
    if len(odd := np.unique(values[(values < 0) | (values % 1 != 0) | (values >= 99)])):
        remedy = f"Give 1 for mutated and 0 for wild type, or a MAF with the columns {GENE} and {SAMPLE}."
        raise Unreadable(file.label, f"holds {examples(odd)}, which are no mutation calls. {remedy}")
    if (values == 2).any() and not (calls == 0).any(axis=None):
        raise Unreadable(file.label, "holds 1 and 2 but no 0. Give 1 for mutated and 0 for wild type.")
    genes = symbols(list(calls.columns), read_annotation(file.annotation, context.folder), file.label, findings)
    return collapse(calls, genes, "sum", file.label, findings).clip(upper=1)
