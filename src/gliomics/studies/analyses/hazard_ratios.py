"""Cox tables of the cross-fitted score and the clinical covariates, and the check of proportional hazards."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.formats import intervals, listing, p_value
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses.risk_groups import group_panel
from gliomics.studies.study import Analysis, Context, NotRun
from gliomics.survival.cox import wald_table
from gliomics.survival.hazard_ratios import hazard_ratio_table
from gliomics.survival.preprocessing import CovariateEncoder
from gliomics.survival.proportional_hazards import proportional_hazards_test
from gliomics.validation.accuracy import variance_inflation

SCORE_TERM = "score, per SD"
EVENTS_PER_PARAMETER = 10


def with_clinical(context: Context, first: pd.DataFrame) -> pd.DataFrame:
    """These columns, then the covariates. A widely spread number, such as age, is counted in tens."""
    clinical = context.data.tables.get("clinical", first[[]]).copy()
    wide = [name for name, column in clinical.select_dtypes("number").items() if column.std() > 5]
    clinical[wide] /= 10
    return first.join(clinical.rename(columns={name: f"{name}, per 10" for name in wide}))


def hazard_ratios(context: Context, covariates: pd.DataFrame, cross_fitted: Sequence[str]) -> pd.DataFrame:
    """A row for each fit and term. Variables that are `cross_fitted` get the wider variance of dependent folds."""
    settings, outcome = context.settings.validation, context.data.outcome.loc[covariates.index]
    alone, together = (
        hazard_ratio_table(
            covariates, outcome, settings.reference_levels, joint, settings.imputations, context.data.seed
        )
        for joint in (False, True)
    )
    fits = {"alone": alone.imputed, "adjusted": together.imputed}
    if together.imputations:
        fits["adjusted, complete cases"] = together.complete_cases
    table = pd.concat(fits, names=["fit"])
    widened = table[table["variable"].isin(cross_fitted)]
    se = widened["se"].to_numpy() * np.sqrt(variance_inflation(settings.folds))
    table.update(wald_table(widened["coef"].to_numpy(), se, widened.index))
    terms = table["variable"].where(
        table["level"] == "", table["variable"] + ": " + table["level"] + " vs " + table["reference"]
    )
    table = table.rename(columns={"hazard_ratio": "estimate", "lower": "low", "upper": "high"})
    table = table.set_index([table.index.get_level_values("fit"), terms.rename("term")])
    return table[["estimate", "low", "high", "p", "patients", "events", "firth"]]


def hazard_panels(name: str, subject: str, table: pd.DataFrame) -> list[Panel]:
    """The forest plot and the table of `hazard_ratios`."""
    shown = {}
    for fit in table.index.unique("fit"):
        rows = table.loc[fit]
        heading = f"{fit} (n = {rows['patients'].max()})" if "complete" in fit else fit
        shown[heading] = intervals(rows)
        if "complete" not in fit:
            shown[f"p, {fit}"] = rows["p"].map(p_value)
    caption = f"Hazard ratios of {subject} with 95% intervals, each term alone and adjusted for the others."
    if len(shown) > 4:
        caption += " Missing covariates are multiply imputed, except in the last column."
    if table["firth"].any():
        caption += " Where a covariate separates events, the fit uses Firth's penalty."
    panels: list[Panel] = [TablePanel(name, caption, table, pd.DataFrame(shown))]
    if len(adjusted := table.loc["adjusted"].dropna(subset="estimate")):
        figure = forest_figure(adjusted, "Adjusted hazard ratio")
        panels.insert(0, FigurePanel(name, f"The multivariable Cox model of {subject}, with 95% intervals.", figure))
    return panels


def adjust_score(context: Context) -> Findings:
    validated, outcome = context.value("held_out"), context.data.outcome
    score = validated.held_out.cross_fitted_score
    if validated.final.model.empty or score.nunique() < 2:
        raise NotRun("The model is empty, so there is no score to adjust.")
    covariates = with_clinical(context, (score / score.std()).to_frame(SCORE_TERM))
    table = hazard_ratios(context, covariates, [SCORE_TERM])
    encoded = CovariateEncoder().fit(covariates).transform(covariates)
    per_parameter = outcome["event"].sum() / encoded.shape[1]
    text = [
        "Each patient's score comes from models that never saw them, and its interval is widened for the dependence "
        f"between folds. The adjusted model has {per_parameter:.1f} events per parameter"
        + (", too few to trust its estimates." if per_parameter < EVENTS_PER_PARAMETER else ".")
    ]
    proportional = proportional_hazards_test(encoded, outcome)
    shown = proportional.assign(p=proportional["p"].map(p_value)).rename(columns={"chisq": "chi-square"})
    caption = "Grambsch and Therneau's test. A small p means that the hazard ratio changes over time."
    panels = [*hazard_panels("hazard_ratios", "the score and the covariates", table)]
    panels.append(TablePanel("proportional_hazards", caption, proportional, shown))
    failing = [name for name in covariates if proportional["p"].get(name, 1) < 0.05]
    if failing:
        text.append(
            f"Hazards are not proportional for: {'; '.join(failing)}. Those hazard ratios are averages over follow-up, "
            "and the restricted mean survival below does not rest on the assumption."
        )
        panels.append(_restricted_means(covariates[failing], outcome, validated.held_out.horizons))
    elif proportional["p"].get("GLOBAL", 1) < 0.05:
        text.append("Taken together, hazards are not proportional, so the hazard ratios are averages over follow-up.")
    imputed = ""
    if covariates.isna().any(axis=None):
        gaps = listing(name.removesuffix(", per 10") for name in covariates.columns[covariates.isna().any()])
        imputed = f", with {context.settings.validation.imputations} imputations of {gaps} pooled by Rubin's rules"
    return Findings(
        text=text,
        panels=panels,
        methods=f"Hazard ratios of the cross-fitted score came from Cox models with Efron's ties{imputed}; "
        "proportional hazards were checked by Grambsch and Therneau's score test.",
        numbers={"events_per_parameter": per_parameter},
    )


def _restricted_means(covariates: pd.DataFrame, outcome: pd.DataFrame, horizons: list[int]) -> TablePanel:
    groups = {}
    for name, column in covariates.items():
        known = column.dropna()
        if pd.api.types.is_numeric_dtype(known) and known.nunique() > 2:
            known = (known > known.median()).map({True: "above the median", False: "up to the median"})
        groups[name] = f"{str(name).partition(', per ')[0]}: " + known.astype(str)
    labels = pd.concat(groups.values())
    members = outcome.loc[labels.index].reset_index(drop=True)
    horizon = max(horizons, default=int(outcome["time"].median()))
    caption = "Survival by the variables whose hazards are not proportional, unadjusted."
    return group_panel("restricted_means", caption, members, labels.reset_index(drop=True), horizon)


HAZARD_RATIOS = Analysis("hazard_ratios", "Hazard ratios", "validation", adjust_score, ("held_out",))
