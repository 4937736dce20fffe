"""Held-out accuracy: the report's headline."""

from dataclasses import dataclass, replace

import pandas as pd

from gliomics.core.chain import only_patients
from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.formats import ABSENT, count, intervals, listing, number, spread
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.studies.analyses import verdicts
from gliomics.studies.model_file import FrozenModel
from gliomics.studies.study import Analysis, Context
from gliomics.studies.training_summary import TrainingSummary
from gliomics.studies.wording import endpoint_name, metric_name
from gliomics.validation import Accuracy, HeldOut, cross_validate
from gliomics.validation.accuracy import MIN_PATIENTS_AT_HORIZON, months_to
from gliomics.validation.engine import TooFewEvents
from gliomics.validation.risk_model import NULL, STANDARD_SCORE, Predictions, RiskModel, with_score


@dataclass(frozen=True)
class Validated:
    """`final` is fitted on all patients, and `apparent` is what it predicts for those same patients."""

    held_out: HeldOut
    final: FrozenModel
    apparent: Predictions


def validate(context: Context) -> Findings:
    data, settings = context.data, context.settings.validation
    try:
        held_out = cross_validate(
            context.model,
            data.tables,
            data.outcome,
            comparisons=data.comparisons,
            folds=settings.folds,
            repeats=settings.repeats,
            horizons=settings.horizons,
            seed=data.seed,
            title="Cross-validating",
        )
    except TooFewEvents as error:
        return Findings(
            answer=[f"There are too few events to build a score that can be validated, so there is none. {error}"],
            numbers={"c_index": {"apparent": None, "held_out": None, "held_out_ci": [None, None]}},
            not_run=str(error),
        )
    tables = only_patients(data.tables, data.outcome.index)
    model = RiskModel.of(context.model, tables)
    model = model.compared_with(data.comparisons, tables, data.outcome, held_out.cross_fitted_score)
    cohort = context.cohort
    final = FrozenModel(
        data.study,
        cohort.name,
        cohort.simulated,
        data.settings.endpoint,
        held_out.horizons,
        data.features.source,
        model,
        TrainingSummary.of(model, tables, data.outcome, months_to(held_out.horizons)),
        list(vars(held_out.accuracy.estimate()).values()),
    )
    apparent = model.predict(tables, months_to(held_out.horizons), data.outcome.get("stratum"))
    validated = Validated(held_out, final, apparent)
    folds = held_out.assignments.add_prefix("repeat_")
    files = {"model.json": final.to_json(), "folds.csv": folds, "held_out.csv": held_out.predictions}
    return replace(_findings(context, validated), files=files, value=validated)


def _findings(context: Context, validated: Validated) -> Findings:
    held_out, settings = validated.held_out, context.settings.validation
    accuracy = held_out.accuracy
    apparent = Accuracy.in_cohort(validated.apparent, held_out.outcome, held_out.horizons)
    headline, flattering = accuracy.estimate(), apparent.estimate().estimate
    gains = gain_table(accuracy)
    empty = sum(fold.model.empty for fold in held_out.folds)
    text = [
        "The C-index is the share of patient pairs in which the one with the higher score has the event first: 0.5 is "
        "chance, and 1 is perfect. Held-out figures come from patients that the model never saw. Apparent figures come "
        "from the patients that it was fitted to, as papers often report them, and flatter it."
    ]
    if empty:
        text.append(f"In {empty} of the {len(held_out.folds)} folds the model was empty. Those score 0.5, and count.")
    if unused := sorted(set(settings.horizons) - set(held_out.horizons)):
        text.append(
            f"There are no figures at {listing(unused)} months: fewer than {MIN_PATIENTS_AT_HORIZON} patients had the "
            "event by then, or were followed for longer."
        )
    c_by_model = accuracy.table().xs("c_index", level="metric").drop(NULL)
    panels: list[Panel] = [
        TablePanel("accuracy", "Accuracy of the score, with 95% intervals.", *score_table(accuracy, apparent)),
        FigurePanel(
            "c_index",
            "Held-out C-index of the score and of Cox models with and without it, with 95% intervals.",
            forest_figure(c_by_model, "Held-out C-index", reference=0.5, ratio=False),
        ),
        TablePanel(
            "models", "Held-out accuracy of every model. A lower Brier score is better.", *model_table(accuracy)
        ),
        *gain_panels("gains", gains),
    ]
    endpoint, covariates = endpoint_name(context.settings.endpoint), context.data.tables.get("clinical", [])
    answer = [verdicts.on_accuracy(headline, flattering, endpoint, validated.final.model.empty)]
    answer += verdicts.on_gains(accuracy, list(covariates))
    answer += verdicts.on_reversed_score(validated.final.model, accuracy)
    c_index = {"apparent": flattering, "held_out": headline.estimate, "held_out_ci": [headline.low, headline.high]}
    metrics = {f"held_out_{metric}": accuracy.estimate(metric).estimate for metric in accuracy.metrics}
    metrics |= {"held_out_c_index_low": headline.low, "held_out_c_index_high": headline.high}
    metrics |= {"apparent_c_index": flattering}
    metrics |= {
        f"gain_over_{name}": accuracy.estimate(model=with_score(name), minus=name).estimate
        for name in context.data.baselines
    }
    return Findings(
        text=text,
        panels=panels,
        answer=answer,
        cautions=verdicts.on_missing_factors(list(covariates), context.cohort.strata),
        methods=_methods(context, held_out),
        numbers={"c_index": c_index, "empty_folds": empty, "horizons": held_out.horizons},
        metrics=metrics,
    )


def score_table(accuracy: Accuracy, apparent: Accuracy) -> tuple[pd.DataFrame, pd.DataFrame]:
    values = accuracy.table().loc[STANDARD_SCORE].assign(apparent=apparent.table().loc[STANDARD_SCORE, "estimate"])
    shown = {"held-out": intervals(values, digits=3), "apparent": values["apparent"].map(lambda x: number(x, 3))}
    return values, pd.DataFrame(shown).rename(index=metric_name)


def model_table(accuracy: Accuracy) -> tuple[pd.DataFrame, pd.DataFrame]:
    values = accuracy.table()
    metrics = [metric for metric in ("c_index", "uno_c", "integrated_brier") if metric in accuracy.metrics]
    shown = intervals(values, digits=3).unstack().loc[accuracy.models, metrics]
    shown.loc[NULL, ["c_index", "uno_c"]] = ABSENT
    return values, shown.rename(columns=metric_name)


def gain_table(accuracy: Accuracy) -> pd.DataFrame:
    """Each baseline against the score alone, and against itself with the score added."""
    baselines = [name for name in accuracy.models if with_score(name) in accuracy.models]
    rows = [
        {"model": model, "against": baseline, "metric": metric, **vars(accuracy.estimate(metric, model, baseline))}
        for baseline in baselines
        for model in (with_score(baseline), STANDARD_SCORE)
        for metric in ("c_index", "integrated_brier")
        if metric in accuracy.metrics
    ]
    return pd.DataFrame(rows)


def gain_panels(name: str, gains: pd.DataFrame) -> list[TablePanel]:
    if gains.empty:
        return []
    values = gains.set_index(["model", "against", "metric"])
    shown = spread(intervals(values, digits=3, signed=True)).rename(columns=metric_name)
    caption = "Paired differences on the same patients, with 95% intervals. A gain raises C and lowers the Brier score."
    return [TablePanel(name, caption, values, shown)]


def _methods(context: Context, held_out: HeldOut) -> str:
    settings, baselines = context.settings.validation, context.data.baselines
    horizons = ""
    if held_out.horizons:
        horizons = (
            f" Time-dependent AUC and Brier scores at {listing(held_out.horizons)} months, and Uno's C and the "
            f"integrated Brier score to {held_out.horizons[-1]} months, were weighted by the inverse probability of "
            "censoring."
        )
    compared = ""
    if baselines:
        compared = (
            f" Cox models on {listing(name for table in baselines.values() for name in table)} served as baselines "
            f"({listing(baselines)}), with missing values replaced by the training fold's mean; the score entered them "
            "cross-fitted within each training fold."
        )
    return (
        f"Accuracy was estimated by {count(settings.repeats, 'repeat')} of {settings.folds}-fold cross-validation, "
        f"stratified by event (seed {context.data.seed}), with every step that learns from patients refitted in each "
        "training fold. Metrics were computed within folds and averaged; 95% intervals used Nadeau and Bengio's "
        f"correction for dependent folds.{horizons}{compared}"
    )


HELD_OUT = Analysis("held_out", "Accuracy in held-out patients", "validation", validate)
