"""The genes: the Wilcoxon screen, their association with imaging, and the stability of their choice."""

import numpy as np
import pandas as pd

from gliomics.radiogenomics.gene_choice import EXPRESSION, IMAGING, SCREENED
from gliomics.radiogenomics.low_rank import COVERAGE_TOP, association_test, coverage
from gliomics.reporting.figures.gene_choice import coverage_figure
from gliomics.reporting.figures.heat_map import heat_map_figure
from gliomics.reporting.formats import count, number, p_and_fdr, p_statement, p_value
from gliomics.reporting.panels import FigurePanel, Findings, TablePanel
from gliomics.stats.fdr import benjamini_hochberg
from gliomics.studies.pseudoprogression.classifier import class_sizes, label_of, require_step
from gliomics.studies.pseudoprogression.steps import GENES
from gliomics.studies.study import Analysis, Context, NotRun

GENES_IN_MAP = 40
NEEDS = ("label", "expression")


def describe_screen(context: Context) -> Findings:
    require_step(context, SCREENED)
    screen, label = context.model[SCREENED], label_of(context)
    expression = context.data.tables[EXPRESSION]
    patients, hits = label.values.index.intersection(expression.index), screen.hits_
    text = (
        f"In {len(patients)} patients ({class_sizes(label, patients)}), {len(hits):,} of "
        f"{count(expression.shape[1], 'gene')} differ between the classes at p < {screen.alpha:g}, where chance alone "
        f"would give {number(screen.expected_by_chance_, 1)}. Of those, {(hits['fdr'] < 0.05).sum():,} have an FDR "
        "below 0.05."
    )
    if len(hits) > len(screen.selected_):
        text += f" The {len(screen.selected_)} of smallest p go on."
    caption = f"The genes of smallest p. An AUC above 0.5 means higher expression in {label.classes[1]}."
    best = hits.head(15)
    shown = pd.DataFrame(
        {"AUC": best["auc"].map(number), "p": best["p"].map("{:.1e}".format), "FDR": best["fdr"].map(p_value)}
    )
    return Findings(
        text=[text],
        panels=[TablePanel("wilcoxon", caption, hits, shown)] if len(hits) else [],
        methods=f"Genes were screened by the Wilcoxon rank-sum test between the classes (p < {screen.alpha:g}).",
        numbers={"genes": {"screened": len(hits), "expected_by_chance": screen.expected_by_chance_}},
        metrics={"screened_genes": len(hits)},
    )


def _paired(context: Context) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The screened genes and the kept imaging features, of the patients who have both."""
    require_step(context, IMAGING)
    tables = context.model.transform(context.data.tables)
    if tables[SCREENED].empty:
        raise NotRun("No gene passed the screen.")
    patients = tables[SCREENED].index.intersection(tables[IMAGING].index)
    return tables[SCREENED].loc[patients], tables[IMAGING].loc[patients]


def describe_association(context: Context) -> Findings:
    genes, features = _paired(context)
    choice, settings = context.model[GENES], context.settings
    classes = label_of(context).values.astype(str)
    if (strata := context.cohort.strata) is not None:
        classes += " " + strata.reindex(classes.index).astype(str)
    overall, each = association_test(genes, features, classes, settings.permutations, context.data.seed)
    table = choice.weights_.abs().sum(axis=1).to_frame("weight").assign(p=each)
    table = table.assign(fdr=benjamini_hochberg(table["p"]), chosen=table.index.isin(choice.selected_))
    shown = table[["weight"]].assign(**p_and_fdr(table))[table["chosen"]]
    caption = (
        f"The association map: the weights of the first {min(GENES_IN_MAP, len(table))} genes, from the largest sum of "
        "absolute weights, on the imaging features, from the highest DX score."
    )
    weights = choice.weights_.head(GENES_IN_MAP).set_axis(range(1, features.shape[1] + 1), axis=1)
    figure = heat_map_figure(weights, "Weight", diverging=True, x_label="Imaging feature, by DX rank")
    verdict = "are" if overall < 0.05 else "are not shown to be"
    return Findings(
        text=[
            f"In the {len(genes)} patients with both, {count(genes.shape[1], 'gene')} were regressed against "
            f"{count(features.shape[1], 'imaging feature')}, and the {len(choice.selected_)} of largest weight were "
            "chosen. Both sides were picked for differing between the classes, so they would correlate even if "
            f"unrelated. Within the classes, the genes {verdict} related to the features ({p_statement(overall)})."
        ],
        panels=[
            FigurePanel("association_map", caption, figure),
            TablePanel(
                "genes",
                "The chosen genes: summed absolute weight, and the test within classes.",
                table,
                shown,
            ),
        ],
        methods="The z-scored imaging features were regressed on the screened genes with an L2,1 and a nuclear-norm "
        f"penalty (our reading), at {choice.sparsity:g} and {choice.low_rank:g} of the values that leave no weight, "
        f"and the {len(choice.selected_)} genes of largest summed absolute weight were chosen. Their association was "
        f"tested by {settings.permutations:,} permutations within class.",
        numbers={"genes": {"association_p": overall}},
        files={"association_map.csv": choice.weights_},
    )


def _feature_sets(features: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    """As in the paper: all features, a chosen subset, a random one of that size, and three smaller random ones."""
    total, rng = features.shape[1], np.random.default_rng(seed)
    sets = {f"all {total}": features}
    if total >= 5:
        half, fifth = total // 2, total // 5
        sets[f"best {half}"] = features.iloc[:, :half]
        sets[f"random {half}"] = features.sample(half, axis=1, random_state=rng)
        sets |= {f"random {fifth} ({letter})": features.sample(fifth, axis=1, random_state=rng) for letter in "abc"}
    return sets


def describe_coverage(context: Context) -> Findings:
    genes, features = _paired(context)
    if genes.shape[1] <= COVERAGE_TOP:
        raise NotRun(f"Only {genes.shape[1]} genes passed the screen, so being in the top {COVERAGE_TOP} says nothing.")
    grid, chosen = context.settings.association.grid, context.model[GENES].selected_
    sets = _feature_sets(features, context.data.seed)
    shares = pd.DataFrame({name: coverage(genes, subset, grid) for name, subset in sets.items()})
    summary = pd.DataFrame(
        {
            "genes covered at 80% or more": (shares >= 0.8).sum(),
            "mean coverage of the chosen": shares.loc[chosen].mean(),
        }
    ).rename_axis("imaging features")
    caption = (
        f"Coverage: the share of the {len(grid) ** 2} pairs of penalties at which a gene is in the top {COVERAGE_TOP}, "
        "with all the kept imaging features and with fewer. Genes are in the order of the association map, and the "
        "dashed line follows the last one chosen."
    )
    ordered = shares.loc[context.model[GENES].weights_.index]
    return Findings(
        text=[
            f"A gene picked at random would have a coverage of at most {COVERAGE_TOP / genes.shape[1]:.0%}; the chosen "
            f"genes average {summary.iloc[0, 1]:.0%}."
        ],
        panels=[
            FigurePanel("coverage", caption, coverage_figure(ordered, len(chosen))),
            TablePanel("coverage", "Coverage with each set of imaging features.", summary),
        ],
        files={"coverage.csv": ordered},
    )


def describe_stability(context: Context) -> Findings:
    require_step(context, SCREENED)
    folds, final = context.value("held_out").held_out.folds, context.model[GENES].selected_
    if final.empty:
        raise NotRun("No gene was chosen.")
    times = pd.Series(sum(final.isin(fold.model.chain[GENES].selected_) for fold in folds), final.rename("gene"))
    table = times.groupby(times).agg(lambda genes: ", ".join(genes.index)).sort_index(ascending=False)
    caption = f"The final genes, by how many of the {len(folds)} training folds chose them too."
    return Findings(
        text=["Correlated genes stand in for each other, so a gene that few folds choose is not a finding."],
        panels=[TablePanel("gene_stability", caption, table.rename_axis("folds").to_frame("genes"))],
    )


SCREEN = Analysis("screen", "Genes that differ between the classes", "genomics", describe_screen, requires=NEEDS)
ASSOCIATION = Analysis("association", "Genes and imaging", "radiogenomics", describe_association, requires=NEEDS)
COVERAGE = Analysis("coverage", "Coverage over the penalties", "radiogenomics", describe_coverage, requires=NEEDS)
STABILITY = Analysis(
    "stability", "Stability of the genes", "validation", describe_stability, ("held_out",), requires=NEEDS
)
