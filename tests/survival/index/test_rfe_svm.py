import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from gliomics.core.freezing import freeze, thaw
from gliomics.stats.concordance import harrell_c
from gliomics.survival.index import INDEX, IndexRisk, RfeSvm, SurvivalIndex, VariationFilter, extreme_labels
from gliomics.survival.index.classifier import _auc
from gliomics.survival.index.elimination import Elimination, subset_sizes
from gliomics.survival.index.sigmoid import fit_sigmoid


def cohort(n, features=40, effect=0.7, seed=0, follow_up=80):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, features)), [f"P{i:04d}" for i in range(n)]).add_prefix("f")
    death = 14 * rng.exponential(size=n) / np.exp(effect * (X["f0"] - X["f1"] + X["f2"]))
    last_visit = rng.uniform(1, follow_up, n)
    return X, pd.DataFrame({"time": np.minimum(death, last_visit), "event": death <= last_visit})


@pytest.mark.parametrize("cost", [0.1, 1, 30])
@pytest.mark.parametrize(("n", "features"), [(90, 6), (90, 150), (600, 20)])
def test_each_svm_of_the_path_is_libsvms(cost, n, features):
    rng = np.random.default_rng(features)
    x = rng.standard_normal((n, features))
    case, weight = x[:, 0] + rng.standard_normal(n) > 0.6, rng.uniform(1, 2, n) * (rng.random(n) < 0.85)
    used = weight > 0
    balanced = weight * used.sum() / 2 / np.where(case, weight[case].sum(), weight[~case].sum())
    for plane in Elimination(x).path(case, weight, cost, subset_sizes(features, 0.4, 3), tolerance=1e-8):
        svc = SVC(kernel="linear", C=cost / len(plane.kept), tol=1e-8)
        svc.fit(x[used][:, plane.kept], case[used], balanced[used])
        np.testing.assert_allclose(plane.weights, svc.coef_[0], atol=1e-4)
        np.testing.assert_allclose(plane.decisions + svc.intercept_, svc.decision_function(x[:, plane.kept]), atol=1e-3)


def test_features_leave_in_scikit_learns_order():
    class ScaledSvc(SVC):
        def fit(self, X, y):
            self.C = 2 / X.shape[1]
            return super().fit(X, y)

    X, outcome = cohort(80, 25)
    case = (outcome["time"] < 10).to_numpy()
    ranking = RFE(ScaledSvc(kernel="linear", class_weight="balanced", tol=1e-8), n_features_to_select=1).fit(X, case)
    for plane in Elimination(X.to_numpy()).path(case, np.ones(80), 2, list(range(25, 0, -1)), tolerance=1e-8):
        assert list(plane.kept) == list(np.flatnonzero(ranking.ranking_ <= len(plane.kept)))


def test_sigmoid_is_logistic_regression_on_platts_targets():
    rng = np.random.default_rng(0)
    decisions, weight = rng.normal(3, 0.01, 200), rng.uniform(1, 2, 200)
    case = decisions + rng.normal(0, 0.01, 200) > 3.005
    target = np.where(case, (weight[case].sum() + 1) / (weight[case].sum() + 2), 1 / (weight[~case].sum() + 2))
    reference = LogisticRegression(C=np.inf, tol=1e-10).fit(
        np.tile(100 * (decisions - 3), 2)[:, None],
        np.repeat([1, 0], 200),
        np.r_[weight * target, weight * (1 - target)],
    )
    slope, offset = fit_sigmoid(decisions, case, weight)
    np.testing.assert_allclose([slope / 100, offset + 3 * slope], [*reference.coef_[0], *reference.intercept_], 1e-4)
    assert fit_sigmoid(-decisions, case, weight)[0] == 0


def test_inner_auc_is_scikit_learns():
    rng = np.random.default_rng(0)
    decisions, case, weight = rng.integers(0, 5, (2, 50)) * 1.0, rng.random(50) < 0.4, rng.integers(0, 3, 50) * 1.0
    expected = [roc_auc_score(case, row, sample_weight=weight) for row in decisions]
    np.testing.assert_allclose(_auc(decisions, case, weight), expected)


def test_labels_at_the_boundaries_and_under_censoring():
    outcome = pd.DataFrame({"time": [3, 4, 6, 10, 18, 18, 30], "event": [1, 0, 1, 0, 1, 0, 1]})
    labels = extreme_labels(outcome, 6, 18)
    np.testing.assert_array_equal(labels["short"]["label"], [1, np.nan, 0, 0, 0, 0, 0])
    np.testing.assert_array_equal(labels["long"]["label"], [0, np.nan, 0, np.nan, 1, 1, 1])
    np.testing.assert_allclose(labels["short"]["weight"], [1, 0, *[6 / 5] * 5])


@pytest.mark.parametrize("final", ["refit", "best_fold"])
def test_index_finds_the_planted_features(final):
    X, outcome = cohort(1300)
    model = SurvivalIndex(RfeSvm(costs=[1.0], drop=0.4, final=final)).fit(X[:300], outcome)
    short, long = (model.classifiers_[name].coef_ for name in ("short", "long"))
    assert set(short.abs().nlargest(3).index) == set(long.abs().nlargest(3).index) == {"f0", "f1", "f2"}
    assert short["f0"] > 0 > long["f0"]
    index = model.transform(X[300:])
    assert harrell_c(outcome[300:], IndexRisk().predict(index)).c > 0.7
    np.testing.assert_allclose(index[INDEX], (1 - index["p_short"] + index["p_long"]) / 2)
    labels = extreme_labels(outcome[300:], 6, 18)["long"].dropna()
    assert index["p_long"].mean() == pytest.approx(np.average(labels["label"], weights=labels["weight"]), abs=0.06)


def test_on_noise_the_inner_folds_show_no_skill():
    """Eliminating before the inner folds, and not within them, would give AUCs near 0.9 here."""
    aucs = []
    for seed in range(8):
        X, outcome = cohort(80, 300, effect=0, seed=seed)
        aucs.append(SurvivalIndex(RfeSvm(costs=[1.0], drop=0.5)).fit(X, outcome).classifiers_["short"].tuning_.mean())
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


def test_a_class_too_small_leaves_the_other_classifier():
    X, outcome = cohort(150)
    model = SurvivalIndex(RfeSvm(costs=[1.0], drop=0.5), short=0.01).fit(X, outcome)
    index = model.transform(X)
    assert index["p_short"].nunique() == 1
    assert index[INDEX].corr(index["p_long"]) == pytest.approx(1)


def test_a_horizon_past_follow_up_gives_a_constant():
    X, outcome = cohort(100, follow_up=12)
    assert SurvivalIndex(RfeSvm(costs=[1.0], drop=0.5)).fit(X, outcome).transform(X)["p_long"].nunique() == 1


def test_frozen_index_scores_one_patient_as_in_a_batch():
    X, outcome = cohort(120)
    model = SurvivalIndex(RfeSvm(costs=[1.0], drop=0.5)).fit(X, outcome)
    text = json.dumps(freeze(model))
    assert "P00" not in text
    alone = thaw(json.loads(text), [SurvivalIndex, RfeSvm]).transform(X.iloc[[7], ::-1])
    pd.testing.assert_frame_equal(alone, model.transform(X).iloc[[7]], check_exact=True)


def test_variation_filter_drops_a_feature_that_one_patient_carries():
    X, _ = cohort(200, 3)
    X = X.assign(spike=np.arange(200) == 0, binary=np.arange(200) < 20).astype(float)
    scaler = VariationFilter().fit(X)
    assert scaler.dropped_.to_dict() == {"spike": "small variation"}
    assert list(scaler.transform(X)) == ["f0", "f1", "f2", "binary"]
