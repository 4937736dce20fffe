"""A molecular table of numbers, whichever way it lies, as patients by genes or probes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from gliomics.cohort.cells import fold_name
from gliomics.cohort.feature_checks import not_a_feature
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.genes import ACCESSION, SYMBOL_COLUMN
from gliomics.cohort.ids import SUMMARY, Naming, check_overlap, choose_samples, is_blank, one_row_each
from gliomics.cohort.manifest import Matrix
from gliomics.cohort.patient_rows import is_id_name, is_row_counter
from gliomics.cohort.tables import Table
from gliomics.core.wording import count, examples

# Columns that describe a gene, in the files of cBioPortal, GISTIC, GCT, featureCounts and Cluster.
_ABOUT_GENES = re.compile(
    r"entrez.*|(locus|gene)[ _.]?id|cytoband|description|chr(om(osome)?)?|start|end|strand|length|gweight", re.I
)
_GENE_COLUMN = re.compile(r"genes?|mirna|probe([ _.]?id)?", re.IGNORECASE)
# The totals that HTSeq and STAR list among the genes.
_NOT_GENES = re.compile(rf"__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|EWEIGHT|{SUMMARY.pattern}")
# Clinical tables name these markers after their genes.
_MARKERS = {"ATRX", "BRAF", "CDK4", "CDKN2A", "CDKN2B", "CIC", "EGFR", "FUBP1", "H3F3A", "IDH1", "IDH2", "MDM2", "MGMT"}
_MARKERS |= {"NF1", "PDGFRA", "PTEN", "RB1", "TERT", "TP53"}


@dataclass(frozen=True)
class Context:
    """What a molecular table is read against: the cohort's patients, those barred from it, and its clinical data."""

    folder: Path
    naming: Naming
    patients: frozenset[str]
    barred: frozenset[str]
    clinical_columns: frozenset[str]
    clinical_files: frozenset[Path]


def read_matrix(file: Matrix, context: Context, source: str, findings: Findings) -> pd.DataFrame:
    """Patients by names as the file spells them, which may repeat. Rows and columns of text are passed over."""
    table = Table(file, context.folder, file.id)
    label_columns = _label_columns(table, file)
    numbers = table.numbers(label_columns)
    columns = np.setdiff1d(np.arange(len(table.columns)), label_columns)
    columns = columns[[table.columns[at] != "" for at in columns]] if len(columns) else columns
    rows = np.arange(_gct_metadata(table)[1], len(numbers.labels))
    worded = np.flatnonzero(numbers.is_text.any(axis=1))
    if len(headings := worded[np.isnan(numbers.values[worded]).all(axis=1)]):
        findings.note(table.name, f"rows {examples(numbers.labels.index[headings])} hold text and are passed over.")
        rows = np.setdiff1d(rows, headings)
    if not len(rows) or not len(columns):
        raise Unreadable(table.name, "holds no numbers. Check its `header`, `delimiter` and `decimal`.")

    header = pd.Series([table.columns[at] for at in columns], columns, dtype=object)
    labels = numbers.labels.iloc[rows].set_axis(rows)
    patient_at = _patient_column(table, file, labels, header, context)
    if patient_at is None:
        gene_at = _gene_column(table, file, labels)
        if context.naming.of(file)(table.columns[gene_at]).patient in context.patients:
            raise Unreadable(table.name, "has a column for each patient, but none that names the genes. Add it.")
        samples, names = header, labels[gene_at]
    else:
        samples, names = labels[patient_at], header[~_is_clinical(header, file, context)]
        if file.name_pattern is None and len(names) < len(header):
            findings.note(table.name, f"not used, as they are no genes: {examples(header.drop(names.index))}.")
    names = _kept_names(names, file, table.name)
    patients = choose_samples(samples[~is_blank(samples)], context.naming.of(file), source, findings)
    findings.exclude((f"a sample of {table.name}" for _ in samples[is_blank(samples)]), source, "no id")
    if patients.empty:
        raise Unreadable(table.name, f"has no primary tumour among {examples(samples)}. Check `id_pattern`.")
    check_overlap(table.name, set(patients), "the cohort", context.patients | context.barred, findings)
    patients = patients[~patients.isin(context.barred)].sort_values(kind="stable")

    down, across = (names.index, patients.index) if patient_at is None else (patients.index, names.index)
    worded = np.intersect1d(worded, down)
    if len(stray := np.argwhere(numbers.is_text[np.ix_(worded, across)])):
        raise table.not_a_number(numbers.labels.index[worded[stray[0, 0]]], across[stray[0, 1]])
    values = numbers.values[np.ix_(down, across)]
    del numbers
    frame = pd.DataFrame(values.T if patient_at is None else values, list(patients), list(names))
    empty = np.isnan(frame.to_numpy()).all(axis=1)
    findings.exclude(frame.index[empty], source, "every value is missing")
    frame = frame[~empty] if empty.any() else frame
    if frame.empty:
        raise Unreadable(table.name, "holds no value for any patient of the cohort. Is it the right file?")
    return one_row_each(frame, table.name, findings, "Keep one sample for each patient.")


def _gct_metadata(table: Table) -> tuple[int, int]:
    """How many columns and rows a GCT 1.3 file gives to metadata, which may be numbers."""
    sizes = table.head[1][2:4] if table.head[0][:1] == ["#1.3"] else []
    return (int(sizes[0]), int(sizes[1])) if len(sizes) == 2 and all(map(str.isdecimal, sizes)) else (0, 0)


def _label_columns(table: Table, file: Matrix) -> list[int]:
    """The columns of text, those named like labels, and the first unless another is named as the id."""
    width = len(table.columns)
    sample = [(row + [""] * width)[:width] for row in table.sample[:50]]
    values, words = table.to_numbers(pa.array([cell for row in sample for cell in row], pa.string()))
    numeric = ~np.isnan(values).reshape(-1, width)
    # Rows without any number are further header lines, and say nothing of the columns.
    words = words[numeric.any(axis=1)[words // width]]
    labels = set(np.flatnonzero((np.bincount(words % width, minlength=width) > 0) & ~numeric.any(axis=0)).tolist())
    named = {table.position(file.id)} if file.id else set()
    for at, name in enumerate(table.columns):
        if at < 20 or at in labels:
            if SYMBOL_COLUMN.fullmatch(name) or _GENE_COLUMN.fullmatch(name) or is_id_name(name):
                named.add(at)
            elif _ABOUT_GENES.fullmatch(name):
                labels.add(at)
    if not named or is_row_counter(table, 0):
        labels.add(0)
    labels.update(range(1, min(_gct_metadata(table)[0] + 1, width)))
    return sorted(labels | named)


def _patient_column(
    table: Table, file: Matrix, labels: pd.DataFrame, header: pd.Series, context: Context
) -> int | None:
    """The column that names the patients, or None where the header names them."""
    if file.rows == "genes":
        return None
    known, naming = context.patients | context.barred, context.naming.of(file)

    def share(names: pd.Series) -> float:
        patients = {naming(name).patient for name in names.unique()[:: len(names) // 5000 + 1]}
        ours = patients & known if known else {patient for patient in patients if patient.startswith("TCGA-")}
        return len(ours) / max(len(patients), 1)

    candidates = [table.position(file.id)] if file.id else [at for at in labels if not is_row_counter(table, at)]
    shares = {at: share(labels[at]) for at in candidates[:20] or [0]}
    best = max(shares, key=shares.__getitem__)
    down, across = shares[best], share(header)
    if file.rows == "patients" or down > 5 * across:
        if is_row_counter(table, best) and file.id is None:
            raise Unreadable(table.name, "its first column may only number the rows. If not, set `id: column 1`.")
        return best
    if across > 5 * down:
        return None
    found = f"Its header has {examples(header, 3)} and its rows {examples(labels[best], 3)}"
    if known and not down:
        ours = f"the cohort has {examples(sorted(known), 3)}"
        raise Unreadable(table.name, f"names no patient of the cohort. {found}; {ours}. Set `id` or `id_pattern`.")
    raise Unreadable(table.name, f"could lie either way. {found}. Set `rows: genes` or `rows: patients`.")


def _gene_column(table: Table, file: Matrix, labels: pd.DataFrame) -> int:
    if file.id is not None:
        return table.position(file.id)
    candidates = [at for at in labels if not is_row_counter(table, at) and (labels[at] != "").any()] or [0]
    if file.annotation is None:
        named = [at for at in candidates if SYMBOL_COLUMN.fullmatch(table.columns[at])]
        # GCT files with Ensembl ids keep the symbol in Description.
        described = table.find("Description")
        if described in candidates and all(map(ACCESSION.fullmatch, labels[candidates[0]][:20])):
            named.append(described)
        candidates = named + [at for at in candidates if _GENE_COLUMN.fullmatch(table.columns[at])] + candidates
    return candidates[0]


def _is_clinical(header: pd.Series, file: Matrix, context: Context) -> pd.Series:
    """Marks the manifest's clinical columns, in any spelling that a table accepts, and names that are no genes."""
    folded = header.map(fold_name)
    named = folded.isin([fold_name(name) for name in context.clinical_columns])
    # Of two columns such as mgmt and MGMT, the one in capitals is the gene.
    paired = folded.duplicated(keep=False)
    is_gene = header.where(paired, header.str.upper()).isin(_MARKERS)
    if file.path(context.folder) in context.clinical_files:
        is_gene &= paired & ~header.isin(context.clinical_columns)
    # Gene symbols are in capitals, and a few, such as EFS, read like outcomes.
    return (named & ~is_gene) | header.map(lambda name: not name.isupper() and not_a_feature(name) is not None)


def _kept_names(names: pd.Series, file: Matrix, table: str) -> pd.Series:
    kept = names[~names.str.fullmatch(_NOT_GENES)]
    if file.name_pattern is not None:
        kept = kept.str.extract(file.name_pattern, expand=False).dropna()
    if kept.empty:
        raise Unreadable(table, f"none of its names is a gene or matches `name_pattern`: {examples(names)}.")
    return kept


def collapse(frame: pd.DataFrame, names: Sequence[str | None], how: str, file: str, findings: Findings) -> pd.DataFrame:
    """Rename the columns, drop those named None, and merge those of one name by their "sum" or "mean"."""
    times = Counter(name for name in names if name is not None)
    if not times:
        raise Unreadable(file, "its genes or probes have no names. Name their column as `id`.")
    if len(times) == len(names):
        return frame.set_axis(names, axis=1, copy=False)
    index = pd.Index(names, dtype=object)
    first = ~index.duplicated() & index.notna()
    merged = pd.DataFrame(frame.to_numpy().T[first].T, frame.index, index[first])
    if repeated := [name for name, number in times.items() if number > 1]:
        findings.note(file, f"{count(len(repeated), 'repeated name')} merged by the {how}: {examples(repeated)}.")
        chosen = index.isin(repeated)
        groups = frame.loc[:, chosen].T.groupby(index[chosen].to_numpy())
        merged.loc[:, repeated] = (groups.sum(min_count=1) if how == "sum" else groups.mean()).T[repeated]
    return merged
