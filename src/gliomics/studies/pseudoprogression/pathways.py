"""The gene sets of the chosen genes, against those of the Wilcoxon screen alone."""

import pandas as pd

from gliomics.genomics.enrichment import over_representation
from gliomics.radiogenomics.gene_choice import EXPRESSION, IMAGING, SCREENED
from gliomics.reporting.figures.gene_choice import shared_sets_figure
from gliomics.reporting.formats import count, p_value
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses.expression import sets_that_fit
from gliomics.studies.pseudoprogression.steps import GENES
from gliomics.studies.study import Analysis, Context, NotRun

SETS_SHOWN = 8


def describe_pathways(context: Context) -> Findings:
    chosen, measured = context.model[GENES].selected_, context.data.tables[EXPRESSION].columns
    if chosen.empty:
        raise NotRun("No gene was chosen.")
    lists = {"chosen": chosen}
    if IMAGING in context.model:
        lists["Wilcoxon alone"] = context.model[SCREENED].hits_.index
    with sets_that_fit():
        found = {name: over_representation(genes, measured, context.cohort.gene_sets) for name, genes in lists.items()}
    leading = dict.fromkeys(name for table in found.values() for name in table.query("overlap > 0").index[:SETS_SHOWN])
    if not leading:
        raise NotRun("No chosen gene is in any of the gene sets.")
    shown: dict[str, pd.Series] = {}
    for name, table in found.items():
        rows = table.loc[list(leading)]
        shown |= {
            f"{name}: genes": rows["overlap"],
            f"{name}: fold": rows["fold"],
            f"{name}: FDR": rows["fdr"].map(p_value),
        }
    everything = pd.concat(found, names=["list", "gene_set"]).assign(genes=lambda table: table["genes"].str.join(" "))
    values = everything[everything.index.isin(list(leading), level="gene_set")]
    caption = "The leading gene sets of each list. Fold is the overlap over what chance would give."
    readable = pd.DataFrame(shown).rename(index=lambda name: name.replace("_", " ")).rename_axis("gene set")
    panels: list[Panel] = [TablePanel("enrichment", caption, values, readable)]
    if len(shared := found["chosen"].query("overlap >= 2")["genes"].head(SETS_SHOWN)):
        caption = "The gene sets that two or more chosen genes share, from the most enriched."
        panels.append(FigurePanel("shared_gene_sets", caption, shared_sets_figure(shared)))
    sentences = [
        f"{'The' if name == 'chosen' else 'With the Wilcoxon screen alone, its'} {count(len(lists[name]), 'gene')} "
        f"are enriched in {count(int((table['fdr'] < 0.05).sum()), 'gene set')} at an FDR of 0.05."
        for name, table in found.items()
    ]
    return Findings(
        text=[" ".join([*sentences, "The test takes genes as independent, which favours co-expressed sets."])],
        panels=panels,
        methods="Gene sets were tested by the hypergeometric test against the measured genes, with Benjamini and "
        "Hochberg's FDR.",
        files={"enrichment.csv": everything},
    )


PATHWAYS = Analysis("pathways", "Gene sets", "radiogenomics", describe_pathways, requires=("expression", "gene_sets"))
