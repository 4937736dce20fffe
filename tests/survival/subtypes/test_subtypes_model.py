import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from gliomics.cohort.demo import simulate
from gliomics.cohort.demo.truth import TRAITS
from gliomics.core.errors import InputError
from gliomics.core.freezing import freeze, thaw
from gliomics.survival.preprocessing import Standardiser
from gliomics.survival.subtypes import ShrunkenCentroids, Subtypes, choose_k, match_labels
from gliomics.survival.subtypes.choice import null_cohorts
from simulations import subtypes as simulation

FEATURES = [name for name, trait in TRAITS.items() if trait.os]


@pytest.fixture(scope="module")
def cohort():
    return simulate(150, seed=5)


@pytest.fixture(scope="module")
def model(cohort):
    return Subtypes(resamples=500).fit(cohort.latent[FEATURES], cohort.outcome("os"))


def round_trip(model):
    return thaw(json.loads(json.dumps(freeze(model))), [Subtypes, Standardiser, ShrunkenCentroids])


def test_planted_subtypes_come_back_numbered_by_survival(cohort, model):
    assert model.k_ == 3
    assert (model.labels_ == cohort.latent["subtype"]).mean() > 0.95
    new = simulate(200, seed=6).latent
    assert (model.predict(new) == new["subtype"]).mean() > 0.95


def test_neither_the_features_units_nor_the_outcome_changes_the_clusters(cohort, model):
    rescaled = cohort.latent[FEATURES] * np.logspace(-3, 4, len(FEATURES)) + 50
    assert adjusted_rand_score(Subtypes(resamples=500).fit(rescaled).labels_, model.labels_) == 1


@pytest.mark.parametrize("draw", [simulation.skewed_factors, simulation.planted, simulation.close])
@pytest.mark.parametrize("seed", range(3))
def test_the_shorter_way_of_the_folds_predicts_the_same(draw, seed):
    X = pd.DataFrame(draw(np.random.default_rng(seed)))
    full, short = (Subtypes(resamples=200, nulls=19, explain=explain).fit(X) for explain in (True, False))
    pd.testing.assert_series_equal(short.predict(X), full.predict(X))
    assert short.consensus_ is None


def test_a_frozen_model_predicts_the_same_and_names_no_patient(cohort, model):
    pd.testing.assert_series_equal(round_trip(model).predict(cohort.latent), model.predict(cohort.latent))
    assert "SIM-" not in json.dumps(freeze(model))


def test_one_patient_gets_the_same_answer_as_in_a_batch(cohort, model):
    alone = pd.concat([model.predict(cohort.latent.iloc[[row]]) for row in range(10)])
    pd.testing.assert_series_equal(alone, model.predict(cohort.latent).iloc[:10])


@pytest.mark.parametrize(
    ("shape", "reason"),
    [
        ((60, 0), "at least 3 features"),
        ((60, 2), "at least 3 features"),
        ((9, 5), "10 patients"),
        ((60, 5), "No split"),
    ],
)
def test_no_subtypes_is_a_stated_result(shape, reason):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=shape))
    model = round_trip(Subtypes().fit(X))
    assert model.k_ == 1
    assert reason in model.reason_
    assert model.predict(X).isna().all()


def test_a_few_outliers_get_no_centroid_of_their_own():
    centres = np.repeat(8 * np.eye(6)[:3] + 8 * np.eye(6)[3:], [40, 30, 2], axis=0)
    X = pd.DataFrame(centres + np.random.default_rng(0).normal(size=centres.shape))
    model = Subtypes(resamples=200).fit(X)
    assert model.k_ == len(model.classifier_.centroids_) == 2
    assert model.labels_.notna().all()


@pytest.mark.parametrize("draw", [simulation.correlated, simulation.skewed])
def test_p_values_are_spread_evenly_without_subtypes(draw):
    cohorts = (pd.DataFrame(draw(np.random.default_rng(seed))) for seed in range(40))
    p = np.array([choose_k((X - X.mean()) / X.std(), nulls=19, resamples=20).p_stable for X in cohorts])
    assert (p <= 0.05).sum() <= 5
    assert 0.38 < p.mean() < 0.68


def test_one_skewed_group_can_split_stably_but_has_no_gap():
    cohorts = (pd.DataFrame(simulation.skewed_factors(np.random.default_rng(seed), 250)) for seed in range(20))
    choices = [choose_k((X - X.mean()) / X.std(), nulls=19, resamples=20) for X in cohorts]
    assert sum(choice.p_stable <= 0.05 for choice in choices) >= 3
    assert sum(choice.k > 1 for choice in choices) <= 1


def test_a_third_subtype_that_differs_in_few_features_is_found():
    centres = np.repeat([[2, 2, 0, -1, 0], [-1, -1, 2, 0, 0], [0, -1, -2, 2, 0]], 45, axis=0)
    for seed in range(4):
        X = pd.DataFrame(centres + np.random.default_rng(seed).normal(0, 0.5, centres.shape))
        assert choose_k((X - X.mean()) / X.std(), nulls=39).k == 3


@pytest.mark.parametrize("shape", [(200, 7), (12, 30)])
def test_a_null_cohort_keeps_values_and_correlations(shape):
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(size=(shape[0], 1)) * rng.normal(size=shape[1]) + rng.normal(size=shape))
    (null,) = null_cohorts(values, 1, rng)
    np.testing.assert_array_equal(np.sort(null, axis=0), np.sort(values, axis=0))
    gap = (pd.DataFrame(null).corr("spearman") - pd.DataFrame(values).corr("spearman")).abs()
    assert 0 < gap.mean(axis=None) < 1 / np.sqrt(shape[0]) / 2


def test_too_few_nulls_to_reach_alpha_are_refused():
    with pytest.raises(InputError, match="Raise nulls"):
        choose_k(pd.DataFrame(np.eye(20)), nulls=10)


def test_labels_are_matched_by_shared_patients():
    reference = pd.Series([1, 1, 1, 2, 2, 2, 1, 2], list("abcdefgh"))
    labels = pd.Series([1, 1, 3, 2, 2, 2, 3], list("fedcbaz"))
    assert match_labels(labels, reference) == {1: 2, 2: 1}
    assert match_labels(pd.Series(pd.NA, labels.index, "Int64"), reference) == {}


@pytest.mark.parametrize("k", [2, 3, 4])
def test_the_usual_choice_is_the_planted_k(k):
    chosen = []
    for seed in range(5):
        rng = np.random.default_rng([k, seed])
        X = pd.DataFrame(np.repeat(rng.normal(size=(k, 12)), 30, axis=0) + rng.normal(0, 0.8, (30 * k, 12)))
        chosen.append(choose_k((X - X.mean()) / X.std()).k)
    assert np.median(chosen) == max(chosen) == k
