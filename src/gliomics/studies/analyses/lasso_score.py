"""A Lasso-Cox score: its steps, the features that it selects, and how stable that choice is."""

import math

import pandas as pd

from gliomics.core.chain import GROUP, SCORE, Step
from gliomics.core.wording import examples
from gliomics.reporting.figures.estimates import lasso_path_figure
from gliomics.reporting.formats import count, number
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.settings import LassoSettings
from gliomics.studies.study import Analysis, Context, NotRun
from gliomics.survival import LassoCox
from gliomics.survival.risk_groups import QuantileCut

_RULES = {"min": "the least deviance", "1se": "a deviance within one standard error of the least"}


def lasso_steps(reads: str, settings: LassoSettings, quantile: float, seed: int) -> list[Step]:
    """The score from a table of z-scores, and its cut."""
    lasso = LassoCox(n_folds=settings.folds, rule=settings.rule, standardise=False, baseline_step=1, random_state=seed)
    return [Step(SCORE, lasso, reads), Step(GROUP, QuantileCut(quantile), SCORE)]


def describe_lasso(context: Context) -> Findings:
    lasso, scaler, settings = context.model[SCORE], context.model["z_scores"], context.settings.lasso
    selected, events = lasso.coef_[lasso.selected_], int(context.data.outcome["event"].sum())
    candidates = f"{count(len(lasso.coef_), 'candidate feature')}"
    panels: list[Panel] = []
    if selected.empty:
        text = [f"The lasso kept none of the {candidates}, so there is no score."]
    else:
        text = [
            f"The lasso kept {len(selected)} of the {candidates}: {number(events / len(selected), 1)} events per "
            "parameter. The score is the sum of their z-scores times these coefficients, and higher is worse."
        ]
        table = scaler.scaling_.loc[selected.index, ["mean", "sd"]].assign(coefficient=selected)
        table = table.sort_values("coefficient", key=abs, ascending=False).rename_axis("feature")
        caption = "Selected features: log hazard ratio per SD, and the training mean and SD."
        panels.append(
            TablePanel("coefficients", caption, table[["coefficient", "mean", "sd"]].rename(columns={"sd": "SD"}))
        )
    if len(scaler.dropped_):
        reasons = "; ".join(f"{reason}: {n}" for reason, n in scaler.dropped_.value_counts().items())
        text.append(f"Features left out beforehand ({reasons}) are named in dropped_features.csv.")
    if not math.isnan(lasso.penalty_):
        caption = "The lasso path, from a strong penalty to a weak one. The dashed line marks the chosen penalty."
        panels.insert(
            0, FigurePanel("lasso_path", caption, lasso_path_figure(lasso.path_, lasso.coef_path_, lasso.penalty_))
        )
    quantile = context.model[GROUP].quantile
    return Findings(
        text=text,
        panels=panels,
        methods="Features were z-scored with the training mean and SD, after missing values were replaced by the "
        f"training median. A Lasso-Cox model, with the penalty of {_RULES[settings.rule]} in {settings.folds}-fold "
        f"cross-validation, kept {count(len(selected), 'feature')}. Its linear predictor was the score, cut at the "
        f"training {'median' if quantile == 0.5 else f'{quantile:g} quantile'}.",
        numbers={"selected_features": len(selected), "penalty": lasso.penalty_, "lasso_path": lasso.path_},
        metrics={"selected_features": len(selected)},
        files={"dropped_features.csv": scaler.dropped_.rename_axis("feature").to_frame("reason")},
    )


def describe_stability(context: Context) -> Findings:
    folds = context.value("held_out").held_out.folds
    chosen = pd.Series([name for fold in folds for name in fold.model.chain[SCORE].selected_], dtype=object)
    in_folds = {name for fold in folds for name in fold.model.chain["z_scores"].dropped_.index}
    text = []
    if dropped := sorted(in_folds.difference(context.model["z_scores"].dropped_.index)):
        text.append(f"Left out of some training folds, as constant, empty or a repeat there: {examples(dropped, 20)}.")
    if chosen.empty:
        raise NotRun(" ".join(["No fold selected any feature.", *text]))
    table = chosen.value_counts().rename_axis("feature").to_frame("folds").sort_index()
    table = table.sort_values("folds", ascending=False, kind="stable")
    table["in the final model"] = table.index.isin(context.model[SCORE].selected_)
    caption = f"The features selected most often, out of {len(folds)} training folds."
    return Findings(
        text=[
            "Correlated features stand in for each other, so a feature that few folds select is not a finding.",
            *text,
        ],
        panels=[TablePanel("selection_frequency", caption, table, table.head(15))],
    )


LASSO_SCORE = Analysis("score", "The risk score", "survival", describe_lasso)
STABILITY = Analysis("stability", "Stability of the selection", "validation", describe_stability, ("held_out",))
