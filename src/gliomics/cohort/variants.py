"""Which of a MAF's variants are reliable and rare enough to count, wherever its columns can tell."""

import numpy as np
import pandas as pd
import pyarrow as pa

from gliomics.cohort.findings import Findings
from gliomics.cohort.manifest import Mutations
from gliomics.cohort.tables import Table
from gliomics.core.wording import count

PANEL_DEPTH = 100
# `AF` is not among them: in a MAF it is a population's frequency, and in a VCF the tumour's.
_COLUMNS = {
    "quality": ("QUAL", "vcf_qual", "Quality"),
    "depth": ("t_depth", "DP"),
    "reference": ("t_ref_count",),
    "variant": ("t_alt_count",),
    "fraction": ("t_vaf", "tumor_vaf", "VAF"),
    "strand_bias": ("STB", "strand_bias"),
    "homopolymer": ("HRUN",),
    "population": ("gnomAD_AF", "gnomADe_AF", "gnomADg_AF", "ExAC_AF"),
}


def passes_filters(table: Table, file: Mutations, rows: pd.Index, findings: Findings) -> pd.Series:
    """For these rows of the table, whether the variant passes every filter. A blank cell fails none.

    Depth is filtered by default only in a file with a `panel`: an exome has most true variants under 100 reads.
    """
    limits, (value, is_indel) = file.filters, _measures(table, rows)
    depth = value["depth"].fillna(value["reference"] + value["variant"])
    in_percent = value["fraction"].max() > 1
    fraction = (value["variant"] / depth).fillna(value["fraction"] / (100 if in_percent else 1))
    least_depth = (PANEL_DEPTH if file.panel else 0) if limits.min_depth is None else limits.min_depth
    run = value["homopolymer"].where(is_indel)
    failures = {
        f"a quality below {limits.min_quality:g}": value["quality"] < limits.min_quality,
        f"a depth below {least_depth}": depth < least_depth,
        f"an allele fraction below {limits.min_allele_fraction:g}": fraction < limits.min_allele_fraction,
        f"a strand bias above {limits.max_strand_bias:g}": value["strand_bias"] > limits.max_strand_bias,
        f"a homopolymer of over {limits.max_homopolymer} bases": run > limits.max_homopolymer,
        f"a population frequency of {limits.max_population_frequency:g} or more": (
            value["population"] >= limits.max_population_frequency
        ),
    }
    for reason, failed in failures.items():
        if failed.any():
            findings.note(table.name, f"{count(failed.sum(), 'variant')} with {reason} not counted (see `filters`).")
    return ~pd.DataFrame(failures).any(axis=1)


def _measures(table: Table, rows: pd.Index) -> tuple[pd.DataFrame, pd.Series]:
    """Each measure, as the largest among its columns and among a cell's several alleles; and which rows are indels."""
    found = {at: kind for kind, names in _COLUMNS.items() for name in names if (at := table.find(name)) is not None}
    values, is_indel = pd.DataFrame(np.nan, rows, list(_COLUMNS)), pd.Series(False, rows)
    if not found:
        return values, is_indel
    type_at = table.find("Variant_Type")
    text = table.text([*found, *([] if type_at is None else [type_at])]).loc[rows]
    for at, kind in found.items():
        cells = text[at].str.removesuffix("%")
        if kind == "population":
            cells = cells.str.split("[&|;]" if table.decimal == "," else "[&|;,]", regex=True).explode()
        numbers, words = table.to_numbers(pa.array(cells, pa.string()))
        if len(words):
            raise table.not_a_number(cells.index[words[0]], at)
        numbers = pd.Series(numbers, cells.index).groupby(level=0).max()
        values[kind] = np.fmax(values[kind], numbers / np.where(text[at].str.endswith("%"), 100, 1))
    return values, is_indel if type_at is None else text[type_at].str.upper().isin(["INS", "DEL"])
