"""Each patient's pathway scores, and the pathways that follow each imaging feature."""

from gliomics.core.chain import SCORE
from gliomics.genomics.enrichment import ssgsea
from gliomics.radiogenomics.top_correlates import Correlates, top_correlates
from gliomics.reporting.formats import count, number, p_and_fdr
from gliomics.reporting.panels import Findings, TablePanel
from gliomics.studies.analyses.expression import expression_of, sets_that_fit
from gliomics.studies.study import Analysis, Context, NotRun

NEEDED = ("expression", "gene_sets")
SETS_KEPT, SETS_SHOWN = 10, 2


def score_pathways(context: Context) -> Findings:
    settings, expression = context.settings.gsea, expression_of(context.cohort, context.data.outcome.index)
    with sets_that_fit():
        scores = ssgsea(expression, context.cohort.gene_sets, settings.min_size, settings.max_size)
    return Findings(
        text=[
            f"{count(len(scores), 'patient')} have expression, of {count(expression.shape[1], 'gene')} that vary. "
            f"{count(scores.shape[1], 'gene set')} hold {settings.min_size} to {settings.max_size} of those genes, and "
            "ssgsea.csv has each patient's score for each."
        ],
        methods="Pathway activity was scored in each patient by ssGSEA.",
        files={"ssgsea.csv": scores},
        value=scores,
    )


def correlate_pathways(context: Context) -> Findings:
    alpha, features = context.settings.gsea.alpha, context.outputs["z_scores"]
    if features.empty:
        raise NotRun("No feature varies.")
    found = top_correlates(features, context.value("ssgsea"), "spearman", alpha=alpha, most=SETS_KEPT)
    totals = found.counts.sum()
    return Findings(
        text=[
            f"Of {totals['tests']:,.0f} pairs of a feature and a gene set, {totals['hits']:,.0f} have p below "
            f"{alpha:g}, where chance would give about {totals['expected']:,.0f}. feature_pathways.csv has each "
            "feature's strongest."
        ],
        methods="Those scores were correlated with each imaging feature (Spearman).",
        numbers={"feature_pathways": totals},
        files={"feature_pathways.csv": found.top},
        value=found,
    )


def show_selected(context: Context) -> Findings:
    found: Correlates = context.value("feature_pathways")
    selected = context.model[SCORE].selected_
    table = found.top[found.top["feature"].isin(selected)].sort_values("p").groupby("feature").head(SETS_SHOWN)
    if table.empty:
        raise NotRun(f"No gene set correlates with a selected feature at p below {context.settings.gsea.alpha:g}.")
    table = table.rename(columns={"target": "gene set"}).set_index(["feature", "gene set"])
    shown = table[["r"]].map(number).assign(**p_and_fdr(table))
    caption = "The gene sets most correlated with each selected feature. The FDR is over that feature's tests."
    return Findings(panels=[TablePanel("selected_feature_pathways", caption, table, shown)])


SSGSEA = Analysis("ssgsea", "Pathway scores", "genomics", score_pathways, requires=NEEDED)
FEATURE_PATHWAYS = Analysis(
    "feature_pathways", "Pathways of all features", "radiogenomics", correlate_pathways, ("ssgsea",), requires=NEEDED
)
SELECTED_PATHWAYS = Analysis(
    "selected_pathways",
    "Pathways of the selected features",
    "validation",
    show_selected,
    ("feature_pathways",),
    requires=NEEDED,
)
