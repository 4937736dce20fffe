"""The genes that follow the score and its features, their gene sets, and what an external cohort repeats."""

from dataclasses import dataclass

import pandas as pd

from gliomics.cohort import Cohort
from gliomics.core.chain import SCORE
from gliomics.genomics.enrichment import over_representation
from gliomics.radiogenomics.correlation import correlate
from gliomics.radiogenomics.top_correlates import Correlates, top_correlates
from gliomics.reporting.figures.heat_map import heat_map_figure
from gliomics.reporting.formats import count, listing, number, p_and_fdr
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses.expression import expression_of, sets_that_fit
from gliomics.studies.lgg_pfs.settings import GeneSettings
from gliomics.studies.study import Analysis, Context, NotRun

DIRECTIONS = {"up with risk": 1, "down with risk": -1}
FDR = 0.05
SETS_SHOWN = 12


@dataclass(frozen=True)
class Biology:
    """`sets` has a row for each direction and gene set, and is empty where the cohort names no sets."""

    genes: Correlates
    sets: pd.DataFrame
    expression: pd.DataFrame


def _correlates(features: pd.DataFrame, expression: pd.DataFrame, settings: GeneSettings) -> Correlates:
    return top_correlates(features, expression, "pearson", settings.min_r, settings.alpha, settings.most)


def _enrichment(lists: dict[str, list[str]], measured: pd.Index, context: Context, level: str) -> pd.DataFrame:
    lists = {name: genes for name, genes in lists.items() if genes}
    if not lists or not context.cohort.gene_sets:
        return pd.DataFrame(columns=["size", "overlap", "fold", "p", "fdr", "genes"], dtype=float)
    with sets_that_fit():
        tables = {name: over_representation(genes, measured, context.cohort.gene_sets) for name, genes in lists.items()}
    table = pd.concat(tables, names=[level, "gene set"])
    return table.assign(genes=table["genes"].str.join(" ")).sort_values("p", kind="stable")


def _biology(context: Context, cohort: Cohort, score: pd.Series) -> Biology:
    expression = expression_of(cohort, score.index)
    genes = _correlates(score.to_frame(SCORE), expression, context.settings.genes)
    lists = {direction: genes.targets(SCORE, sign) for direction, sign in DIRECTIONS.items()}
    return Biology(genes, _enrichment(lists, expression.columns, context, "direction"), expression)


def _summary(biology: Biology, settings: GeneSettings) -> str:
    tests, hits, expected = biology.genes.counts.loc[SCORE]
    found = int((biology.genes.top["fdr"] < FDR).sum())
    return (
        f"In {count(len(biology.expression), 'patient')} with expression, {hits:.0f} of {tests:,.0f} genes have |r| "
        f"above {settings.min_r:g} and p below {settings.alpha:g}, where chance would give about "
        f"{number(expected, 1)}. Of those listed, {found} hold at an FDR of {FDR}."
    )


def _sets_panel(name: str, caption: str, sets: pd.DataFrame) -> list[Panel]:
    if sets.empty:
        return []
    shown = sets[["size", "overlap", "fold"]].assign(**p_and_fdr(sets))
    return [TablePanel(name, f"{caption} Fold is the overlap over what chance would give.", sets, shown)]


def explain_score(context: Context) -> Findings:
    validated = context.value("held_out")
    score, settings = validated.held_out.cross_fitted_score, context.settings.genes
    if validated.final.model.empty or score.nunique() < 2:
        raise NotRun("The model is empty, so there is no score to explain.")
    biology = _biology(context, context.cohort, score)
    top, enriched = biology.genes.top, int((biology.sets["fdr"] < FDR).sum())
    text = [_summary(biology, settings)]
    panels: list[Panel] = []
    if len(top):
        caption = "The genes that follow the cross-fitted score, a column for each patient, from low score to high."
        panels.append(FigurePanel("score_genes", caption, _heat_map(biology, score), private=True))
        strongest = top.sort_values("p").head(15).set_index("target")[["r", "p", "fdr"]].rename_axis("gene")
        shown = strongest[["r"]].assign(**p_and_fdr(strongest))
        panels.append(TablePanel("score_genes", "The genes most strongly correlated with the score.", strongest, shown))
    if not context.cohort.gene_sets:
        text.append("Over-representation was not run: the cohort's manifest has no `gene_sets`.")
    elif len(top):
        text.append(
            f"They are over-represented in {count(enriched, 'gene set')} at an FDR of {FDR}, against the measured "
            "genes. That test takes genes as independent, which favours co-expressed sets."
        )
    leading = biology.sets.query("overlap > 0").head(SETS_SHOWN)
    return Findings(
        text=text,
        panels=[*panels, *_sets_panel("score_gene_sets", "The leading gene sets of the score.", leading)],
        methods=f"Genes were correlated with the cross-fitted score and with its features (Pearson, |r| > "
        f"{settings.min_r:g} and p < {settings.alpha:g}, up to {settings.most} of each sign)"
        + (", and tested for over-representation by the hypergeometric test." if len(biology.sets) else "."),
        numbers={"score_genes": biology.genes.counts.loc[SCORE], "enriched_gene_sets": enriched},
        files={"score_genes.csv": top, "score_gene_sets.csv": biology.sets},
        value=biology,
    )


def _heat_map(biology: Biology, score: pd.Series) -> str:
    score = score[biology.expression.index].sort_values()
    top = biology.genes.top.set_index("target")
    values = biology.expression.loc[score.index, top.index]
    quarters = pd.qcut(score.rank(method="first"), 4, ["lowest quarter", "second", "third", "highest quarter"])
    directions = (top["r"] > 0).map({True: "up with risk", False: "down with risk"})
    z_scores = ((values - values.mean()) / values.std()).T
    return heat_map_figure(
        z_scores, "z-score", diverging=True, limit=2.5, row_groups=directions, column_groups=quarters
    )


def correlate_features(context: Context) -> Findings:
    features = context.outputs["z_scores"]
    if features.empty:
        raise NotRun("No feature varies.")
    genes = _correlates(features, expression_of(context.cohort, features.index), context.settings.genes)
    totals = genes.counts.sum()
    return Findings(
        text=[
            f"Of {totals['tests']:,.0f} pairs of a feature and a gene, {totals['hits']:,.0f} are hits, where chance "
            f"would give about {totals['expected']:,.0f}. feature_genes.csv has the strongest for every feature."
        ],
        numbers={"feature_genes": totals},
        files={"feature_genes.csv": genes.top},
        value=genes,
    )


def explain_features(context: Context) -> Findings:
    genes: Correlates = context.value("feature_genes")
    lasso = context.model[SCORE]
    if not lasso.selected_:
        raise NotRun("The lasso kept no feature.")
    # As in the paper, each feature is explained by the genes that rise as it raises the risk.
    lists = {name: genes.targets(name, 1 if lasso.coef_[name] > 0 else -1) for name in lasso.selected_}
    sets = _enrichment(lists, expression_of(context.cohort, context.data.outcome.index).columns, context, "feature")
    table = genes.counts.loc[lasso.selected_, ["hits", "expected"]]
    table["leading genes, up with risk"] = [listing(own[:4]) for own in lists.values()]
    leading = sets.query("overlap > 0").groupby(level=0).head(2)
    return Findings(
        panels=[
            TablePanel("selected_feature_genes", "The genes of each feature in the score.", table, table.round(1)),
            *_sets_panel("selected_feature_gene_sets", "The two leading gene sets of each feature.", leading),
        ],
        files={"selected_feature_gene_sets.csv": sets},
    )


def replicate(context: Context) -> Findings:
    own: Biology = context.value("score_biology")
    score = context.value("external").scored.predictions.risk["score"]
    assert context.external is not None
    other = _biology(context, context.external, score)
    genes = own.genes.top.set_index("target").rename_axis("gene")[["r"]]
    genes = genes[genes.index.isin(other.expression.columns)]
    again = correlate(score.to_frame(SCORE), other.expression[genes.index], "pearson")
    genes = genes.assign(external_r=again.r.loc[SCORE], external_p=again.p.loc[SCORE])
    genes["replicates"] = (genes["r"] * genes["external_r"] > 0) & (genes["external_p"] < context.settings.genes.alpha)
    sets = own.sets[own.sets["fdr"] < FDR][["fold", "fdr"]]
    theirs = (
        other.sets.reindex(sets.index)
        if len(other.sets)
        else pd.DataFrame(index=sets.index, columns=["fold", "fdr"], dtype=float)
    )
    sets = sets.assign(external_fold=theirs["fold"], external_fdr=theirs["fdr"], replicates=theirs["fdr"] < FDR)
    caption = f"The score's gene sets, and whether the external cohort finds them too, at an FDR of {FDR}."
    counts = {"genes": len(genes), "genes_replicated": int(genes["replicates"].sum())}
    counts |= {"sets": len(sets), "sets_replicated": int(sets["replicates"].sum())}
    return Findings(
        text=[
            _summary(other, context.settings.genes),
            f"Of the development cohort's {count(len(genes), 'gene')} measured here, {counts['genes_replicated']} "
            f"replicate, with the same sign and p below {context.settings.genes.alpha:g}. Of its "
            f"{count(len(sets), 'gene set')}, {counts['sets_replicated']} replicate.",
        ],
        panels=[
            TablePanel(
                "replicated_gene_sets",
                caption,
                sets,
                sets.rename(columns=lambda name: name.replace("_", " ").replace("fdr", "FDR")),
            )
        ]
        if len(sets)
        else [],
        methods="The score's genes and gene sets were sought again in the external cohort.",
        numbers={"replication": counts},
        files={"replicated_genes.csv": genes, "external_score_gene_sets.csv": other.sets},
    )


_EXPRESSION = ("expression",)
SCORE_BIOLOGY = Analysis(
    "score_biology", "Genes of the score", "validation", explain_score, ("held_out",), requires=_EXPRESSION
)
FEATURE_GENES = Analysis(
    "feature_genes", "Genes of all features", "radiogenomics", correlate_features, requires=_EXPRESSION
)
FEATURE_BIOLOGY = Analysis(
    "feature_biology",
    "Genes of the selected features",
    "validation",
    explain_features,
    ("feature_genes",),
    requires=_EXPRESSION,
)
REPLICATION = Analysis(
    "replication",
    "The biology in the external cohort",
    "validation",
    replicate,
    ("score_biology", "external"),
    requires=_EXPRESSION,
)
