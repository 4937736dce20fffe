"""The answer in plain words. A claim is made only when the whole 95% interval supports it."""

import re

import pandas as pd

from gliomics.reporting.formats import listing, number
from gliomics.validation import Accuracy, Estimate
from gliomics.validation.risk_model import STANDARD_SCORE, RiskModel, with_score

USEFUL_C_INDEX = 0.6
_STRENGTHS = ((0.8, "very well"), (0.7, "well"), (USEFUL_C_INDEX, "modestly"), (0.0, "weakly"))
_KNOWN_FACTORS = {
    "age": r"(?<![a-z])age",
    "grade": "grade",
    "IDH": "idh",
    "1p/19q": "1p|19q|codel",
    "MGMT": "mgmt",
    "KPS": "kps|karnofsky|performance|ecog",
    "extent of resection": r"resect|gtr|(?<![a-z])eor",
}


def stated(value: Estimate, digits: int = 2, signed: bool = False) -> str:
    """Such as "0.62 (95% CI 0.58 to 0.66)"."""
    return "{} (95% CI {} to {})".format(*(number(x, digits, signed) for x in vars(value).values()))


def strength(c_index: Estimate) -> str | None:
    """None unless the C-index is shown to be above chance."""
    return next(word for least, word in _STRENGTHS if c_index.estimate >= least) if c_index.low > 0.5 else None


def on_accuracy(c_index: Estimate, apparent: float, endpoint: str, empty: bool) -> str:
    figure = f"C-index is {stated(c_index)}, where 0.5 is chance."
    if empty:
        return f"The score predicts nothing: fitted to all patients, the model kept no feature. Its held-out {figure}"
    if word := strength(c_index):
        return f"The score predicts {endpoint} {word} in patients that it has not seen: its held-out {figure}"
    flattery = f" The apparent {number(apparent)} is not evidence that it does." if apparent > 0.55 else ""
    doubt = " The cohort is too small to rule out a useful score." if c_index.high > USEFUL_C_INDEX else ""
    return f"The score predicts nothing that can be told from chance: its held-out {figure}{flattery}{doubt}"


def on_gain(accuracy: Accuracy, baseline: str, name: str) -> str:
    gain = accuracy.estimate(model=with_score(baseline), minus=baseline)
    before, after = (number(accuracy.estimate(model=model).estimate, 3) for model in (baseline, with_score(baseline)))
    verdict = "adds to" if gain.low > 0 else "worsens" if gain.high < 0 else "is not shown to add to"
    return f"It {verdict} {name}: the C-index goes from {before} to {after}, a change of {stated(gain, 3, True)}."


def on_gains(accuracy: Accuracy, covariates: list[str]) -> list[str]:
    names = {"clinical": f"the clinical model ({listing(covariates)})", "volume": "tumour volume"}
    sentences = [on_gain(accuracy, baseline, name) for baseline, name in names.items() if baseline in accuracy.models]
    if not covariates:
        sentences.insert(0, "Whether it adds to a clinical model is unknown, as the cohort has no covariates.")
    return sentences


def on_reversed_score(final: RiskModel, accuracy: Accuracy) -> list[str]:
    """A gain is no support for the score if the baseline gains by subtracting it."""
    steps = {step.name: step for step in final.comparisons}
    return [
        f"Beside the {baseline} baseline the score has a negative weight: among patients who are otherwise alike, a "
        "higher score goes with a better outcome. Its gain there does not mean that a high score is a bad sign."
        for baseline in accuracy.models
        if with_score(baseline) in steps
        and steps[with_score(baseline)].estimator.model_.coef_.get(STANDARD_SCORE, 0) < 0
        and accuracy.estimate(model=with_score(baseline), minus=baseline).low > 0
    ]


def on_missing_factors(covariates: list[str], strata: pd.Series | None) -> list[str]:
    """Judged by the covariates' names."""
    names = " ".join([*covariates, "" if strata is None else str(strata.name)]).lower()
    absent = [factor for factor, pattern in _KNOWN_FACTORS.items() if not re.search(pattern, names)]
    if not absent or not covariates:
        return []
    return [
        f"The clinical model lacks these known prognostic factors: {listing(absent)}. "
        "A score can seem to add to it just by detecting one that varies in this cohort."
    ]
