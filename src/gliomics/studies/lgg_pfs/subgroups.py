"""The held-out risk groups within clinical subgroups."""

import pandas as pd

from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.figures.survival import Curves, kaplan_meier_figure
from gliomics.reporting.formats import intervals, listing, p_and_fdr
from gliomics.reporting.panels import FigurePanel, Findings, TablePanel
from gliomics.stats.fdr import benjamini_hochberg
from gliomics.studies.analyses.risk_groups import LEVELS, contrast_note, held_out_groups, survival_label
from gliomics.studies.study import Analysis, Context, NotRun
from gliomics.validation.groups import compare_groups

FEWEST_EVENTS = 5
MOST_PLOTS, PLOTS_TO_A_PAGE = 16, 4


def subgroups(clinical: pd.DataFrame, cuts: dict[str, float]) -> dict[str, pd.Index]:
    """Each level of a category, and the two sides of a number's cut (by default its median)."""
    found: dict[str, pd.Index] = {}
    for name, column in clinical.items():
        known = column.dropna()
        if pd.api.types.is_numeric_dtype(known) and known.nunique() > 2:
            cut = cuts.get(str(name), known.median())
            found |= {
                f"{name} under {cut:g}": known.index[known < cut],
                f"{name} {cut:g} or more": known.index[known >= cut],
            }
        else:
            found |= {f"{name}: {level}": members.index for level, members in known.groupby(known, observed=True)}
    return found


def compare_in_subgroups(context: Context) -> Findings:
    groups, fold = held_out_groups(context), context.value("held_out").held_out.first_repeat["fold"]
    clinical = context.cohort.clinical.reindex(groups.index)
    plots, rows, small = [], {}, []
    for name, patients in subgroups(clinical, context.settings.subgroup_cuts).items():
        outcome = context.data.outcome.loc[patients]
        if outcome["event"].sum() < FEWEST_EVENTS or groups[patients].nunique() < 2:
            small.append(name)
            continue
        contrast = compare_groups(outcome, groups[patients], fold=fold[patients])
        plots.append(Curves(name, outcome, groups[patients], contrast_note(contrast)))
        rows[name] = {
            "patients": len(outcome),
            "events": outcome["event"].sum(),
            **vars(contrast.hazard_ratio),
            "p": contrast.p,
        }
    if not rows:
        raise NotRun(f"No subgroup has {FEWEST_EVENTS} events and patients of both risk groups.")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("subgroup")
    table["fdr"] = benjamini_hochberg(table["p"])
    shown = table[["patients", "events"]].assign(HR=intervals(table), **p_and_fdr(table))
    text = "A small subgroup can miss a real effect, and a difference between two subgroups' p-values shows nothing."
    if small:
        text += f" Left out, with under {FEWEST_EVENTS} events or one risk group: {listing(small)}."
    caption = "High against low held-out risk in each subgroup, with 95% intervals."
    pages = [plots[start : start + PLOTS_TO_A_PAGE] for start in range(0, len(plots[:MOST_PLOTS]), PLOTS_TO_A_PAGE)]
    curves = [
        FigurePanel(
            f"subgroup_curves_{number}",
            f"Held-out risk groups in these subgroups: {'; '.join(plot.title for plot in page)}.",
            kaplan_meier_figure(page, LEVELS, survival_label(context)),
        )
        for number, page in enumerate(pages, 1)
    ]
    return Findings(
        text=[text],
        panels=[
            FigurePanel("subgroups", caption, forest_figure(table, "Hazard ratio")),
            TablePanel("subgroups", caption, table, shown),
            *curves,
        ],
        methods="The held-out risk groups were also compared within clinical subgroups.",
    )


SUBGROUPS = Analysis(
    "subgroups", "Subgroups", "validation", compare_in_subgroups, ("held_out",), requires=("covariates",)
)
