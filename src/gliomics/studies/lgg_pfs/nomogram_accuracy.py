"""How well the nomogram predicts, and what the score adds to it."""

from functools import partial

import pandas as pd

from gliomics.core.chain import only_patients
from gliomics.reporting.figures.nomogram import decision_figure
from gliomics.reporting.formats import ABSENT, intervals, number
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses import verdicts
from gliomics.studies.analyses.held_out import Validated
from gliomics.studies.analyses.risk_groups import calibration_panels
from gliomics.studies.lgg_pfs.nomogram import WITH_SCORE, WITHOUT_SCORE, nomogram_step
from gliomics.studies.study import Analysis, Context
from gliomics.validation import Accuracy, HeldOut
from gliomics.validation.accuracy import usable_horizons
from gliomics.validation.calibration import calibration_table
from gliomics.validation.decision_curve import net_benefit
from gliomics.validation.optimism import correct_optimism, refit_with_score
from gliomics.validation.risk_model import STANDARD_SCORE


def validate_nomogram(context: Context) -> Findings:
    validated: Validated = context.value("held_out")
    data, settings, held_out = context.data, context.settings, validated.held_out
    tables = only_patients(data.tables, data.outcome.index)
    procedure = partial(
        refit_with_score, context.model, nomogram_step(validated), tables, settings.validation.folds, data.seed
    )
    optimism = correct_optimism(
        procedure, data.outcome, validated.apparent.risk[WITH_SCORE], settings.bootstraps, data.seed
    )
    accuracies = {"held-out": held_out.accuracy}
    calibration = {"held-out": calibration_table(data.outcome, held_out.survival(WITH_SCORE), held_out.horizons)}
    external = context.earlier["external"].value
    if external is not None and WITH_SCORE in external.accuracy.models:
        accuracies["external"] = external.accuracy
        horizons = usable_horizons(external.outcome, held_out.horizons)
        calibration["external"] = calibration_table(
            external.outcome, external.predictions.survival[WITH_SCORE], horizons
        )

    table = pd.concat({who: _c_indices(accuracy) for who, accuracy in accuracies.items()}, names=["patients", "model"])
    shown = pd.DataFrame({who: intervals(table.loc[who], digits=3) for who in accuracies})
    shown = shown.reindex(table.loc["held-out"].index).fillna(ABSENT)
    caption = (
        f"The nomogram in its own patients, corrected by {settings.bootstraps} bootstraps that redo the screen, the "
        "lasso and the backward selection. This correction is known to fall short with many features."
    )
    panels: list[Panel] = [
        TablePanel("nomogram_accuracy", "The nomogram's C-index, with 95% intervals.", table, shown),
        TablePanel("optimism", caption, optimism, optimism.map(lambda x: number(x, 3)).rename({"c_index": "C-index"})),
    ]
    for who, rows in calibration.items():
        panels += calibration_panels(f"nomogram_calibration_{who}", f"{who} patients, for the nomogram", rows)
    curves = _decision_curves(held_out)
    if curves:
        caption = "Decision curves of held-out predictions. A model helps where it lies above both simple policies."
        panels.append(FigurePanel("decision_curves", caption, decision_figure(curves)))
    c_index, gain = (
        held_out.accuracy.estimate(model=WITH_SCORE),
        held_out.accuracy.estimate(model=WITH_SCORE, minus=WITHOUT_SCORE),
    )
    answer = (
        f"The nomogram's held-out C-index is {verdicts.stated(c_index)}; against a nomogram without radiomics, "
        f"that is a change of {verdicts.stated(gain, 3, signed=True)}."
    )
    if STANDARD_SCORE not in nomogram_step(validated).estimator.model_.coef_:
        answer += " The final nomogram is purely clinical: the score did not earn a place in it."
    return Findings(
        panels=panels,
        answer=[answer],
        methods=f"Its optimism was estimated from {settings.bootstraps} bootstrap samples, repeating every selection "
        "step, and its net benefit from held-out predictions.",
        numbers={"nomogram": {"calibration": calibration, "net_benefit": curves}},
        metrics={"nomogram_held_out_c_index": c_index.estimate},
    )


def _c_indices(accuracy: Accuracy) -> pd.DataFrame:
    rows = {name: accuracy.estimate(model=name) for name in (WITH_SCORE, WITHOUT_SCORE) if name in accuracy.models}
    if WITHOUT_SCORE in rows:  # An external cohort may lack a covariate that only this model kept.
        rows["gain from the score"] = accuracy.estimate(model=WITH_SCORE, minus=WITHOUT_SCORE)
    return pd.DataFrame.from_dict({name: vars(row) for name, row in rows.items()}, orient="index")


def _decision_curves(held_out: HeldOut) -> dict[int, pd.DataFrame]:
    survival = {name: held_out.survival(name) for name in (WITH_SCORE, WITHOUT_SCORE)}
    return {
        month: net_benefit(held_out.outcome, {name: table[month] for name, table in survival.items()}, month)
        for month in held_out.horizons
    }


NOMOGRAM_ACCURACY = Analysis(
    "nomogram_accuracy",
    "Accuracy of the nomogram",
    "validation",
    validate_nomogram,
    ("held_out", "external"),
    requires=("covariates",),
)
