"""GSEA of each subtype against the rest."""

import pandas as pd

from gliomics.genomics.enrichment import Gsea, gsea, overlap_network
from gliomics.genomics.enrichment.permutation import SMALLEST_GROUP
from gliomics.reporting.figures.enrichment import enrichment_map_figure, readable, running_sum_figure
from gliomics.reporting.figures.heat_map import heat_map_figure
from gliomics.reporting.formats import count, listing, number, p_and_fdr
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses.expression import expression_of, sets_that_fit
from gliomics.studies.habitats.feature_pathways import NEEDED
from gliomics.studies.habitats.subtypes import found_subtypes, named
from gliomics.studies.study import Analysis, Context, NotRun

SETS_LISTED, SETS_WALKED, SETS_MAPPED, GROUPS_MAPPED, SETS_IN_HEAT_MAP = 6, 3, 80, 12, 40


def explain_subtypes(context: Context) -> Findings:
    settings, groups = context.settings.gsea, named(found_subtypes(context).labels_)
    expression = expression_of(context.cohort, groups.index)
    groups = groups[expression.index]
    sizes = groups.value_counts().sort_index()
    tested = sizes.index[(sizes >= SMALLEST_GROUP) & (len(groups) - sizes >= SMALLEST_GROUP)]
    if tested.empty:
        raise NotRun(f"No subtype has {SMALLEST_GROUP} patients with expression, and as many outside it.")
    options = settings.model_dump(exclude={"alpha"}) | {"seed": context.data.seed}
    with sets_that_fit():
        results = {name: gsea(expression, groups == name, context.cohort.gene_sets, **options) for name in tested}
    # Many sets share the least possible p, so the size of the score orders them.
    tables = {name: result.table.sort_values("nes", key=abs, ascending=False) for name, result in results.items()}
    everything = pd.concat(tables, names=["subtype", "gene set"])
    everything["leading_edge"] = everything["leading_edge"].str.join(" ")
    hits = everything[everything["p"] < settings.alpha]
    leading = everything.groupby("subtype").head(SETS_LISTED)
    shown = leading[["size"]].assign(NES=leading["nes"].map(number), **p_and_fdr(leading))
    panels: list[Panel] = [
        TablePanel(
            "gsea", "Each subtype's leading gene sets. A positive NES means higher expression in it.", leading, shown
        ),
        FigurePanel(
            "running_sums",
            "The running sums of each subtype's leading sets; ticks mark their genes.",
            _walks(results, tables),
        ),
    ]
    for name, own in hits.groupby("subtype"):
        panels.append(_map(context, str(name), own.droplevel("subtype").head(SETS_MAPPED), expression.columns))
    if len(hits):
        panels.append(_heat_map(context, hits, groups))
    text = (
        f"In {count(len(groups), 'patient')} with expression, {len(hits)} of {len(everything):,} tests have a nominal "
        f"p below {settings.alpha:g}, where chance would give about {number(settings.alpha * len(everything), 1)}. At "
        f"an FDR of 0.05 there are {(everything['fdr'] < 0.05).sum()}."
    )
    if len(untested := sizes.index.difference(tested)):
        text += f" Too few patients with expression to test: {listing(untested)}."
    return Findings(
        text=[text],
        panels=panels,
        methods=f"Each subtype was compared with the rest by GSEA on normalised expression, with "
        f"{settings.permutations:,} permutations of patients.",
        numbers={
            "gsea": {
                "tests": len(everything),
                "hits": len(hits),
                "expected_by_chance": settings.alpha * len(everything),
            }
        },
        files={"gsea.csv": everything},
    )


def _walks(results: dict[str, Gsea], tables: dict[str, pd.DataFrame]) -> str:
    walks = {
        (gene_set, f"{name}: NES {number(nes)}"): results[name].running_sum(gene_set)
        for name, table in tables.items()
        for gene_set, nes in table["nes"].head(SETS_WALKED).items()
    }
    return running_sum_figure(walks)


def _map(context: Context, subtype: str, hits: pd.DataFrame, measured: pd.Index) -> FigurePanel:
    network = overlap_network({name: context.cohort.gene_sets[name] for name in hits.index}, measured)
    sets = hits.assign(group=network.groups)
    sets = sets[sets["group"].isin(sets["group"].unique()[:GROUPS_MAPPED])]
    caption = (
        f"The enrichment map of {subtype}: {count(len(sets), 'gene set')} with p below "
        f"{context.settings.gsea.alpha:g}. Lines join sets that share genes, and a larger dot has a smaller p."
    )
    return FigurePanel(
        f"enrichment_map_{subtype.replace(' ', '_')}", caption, enrichment_map_figure(sets, network.edges)
    )


def _heat_map(context: Context, hits: pd.DataFrame, groups: pd.Series) -> FigurePanel:
    names = hits.groupby("subtype").head(SETS_IN_HEAT_MAP // groups.nunique()).index.unique("gene set")
    scores = context.value("ssgsea")[names]
    z_scores = ((scores - scores.mean()) / scores.std()).T.rename(index=readable)
    figure = heat_map_figure(z_scores, "z-score", diverging=True, limit=2.5, column_groups=groups)
    return FigurePanel("ssgsea", "ssGSEA scores of the enriched sets, a column for each patient.", figure, private=True)


SUBTYPE_PATHWAYS = Analysis(
    "subtype_pathways", "Pathways of the subtypes", "validation", explain_subtypes, ("ssgsea",), requires=NEEDED
)
