import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from gliomics.core.chain import only_patients
from gliomics.core.freezing import freeze, thaw
from gliomics.stats.concordance import harrell_c
from gliomics.survival.block_ridge import fit_block_ridge
from gliomics.survival.design import sorted_design
from gliomics.survival.joint import BlendedCox, JointCox
from gliomics.survival.partial_likelihood import PartialLikelihood
from gliomics.survival.preprocessing import CovariateEncoder, Standardiser


def cohort(n, imaging=0.7, seed=0, features=30):
    rng, index = np.random.default_rng(seed), pd.Index([f"P{i:04d}" for i in range(n)])
    X = pd.DataFrame(rng.standard_normal((n, features)), index).add_prefix("f")
    methylated, age, gene = rng.random(n) < 0.4, rng.normal(60, 10, n), (rng.random(n) < 0.3) * 1.0
    risk = imaging * X.sum(axis=1) / np.sqrt(features) + 0.04 * (age - 60) - 0.9 * methylated + 0.8 * gene
    death, last_visit = 12 * rng.exponential(size=n) / np.exp(risk), rng.uniform(2, 60, n)
    mgmt = pd.Series(np.where(methylated, "methylated", "unmethylated"), index, "category").mask(rng.random(n) < 0.4)
    tables = {
        "features": X,
        "clinical": pd.DataFrame({"age": age, "mgmt": mgmt}),
        "mutations": pd.DataFrame({"RB1": gene, "MET": np.nan}, index)[: n * 3 // 4],
    }
    return tables, pd.DataFrame({"time": np.minimum(death, last_visit), "event": death <= last_visit})


def design(n):
    tables, outcome = cohort(n)
    x, sets = sorted_design(tables["features"], outcome, "efron")
    return x - x.mean(axis=0), sets


@pytest.mark.parametrize("patients", [120, 16], ids=["tall", "wide"])
def test_with_fixed_variances_it_is_scikit_survivals_ridge(patients):
    x, sets = design(patients)
    blocks, variances = [x[:, :10], x[:, 10:]], np.array([0.5, 0.05])
    penalties = [(block**2).mean(axis=0).sum() / v for block, v in zip(blocks, variances, strict=True)]
    reference = CoxPHSurvivalAnalysis(np.repeat(penalties, [10, 20]), ties="efron")
    reference.fit(x, Surv.from_arrays(sets.event, sets.time))
    np.testing.assert_allclose(np.concatenate(fit_block_ridge(blocks, sets, variances)[0]), reference.coef_, atol=1e-5)


def test_the_variance_maximises_laplaces_marginal_likelihood():
    x, sets = design(150)

    def loss(variance):
        (beta,), _ = fit_block_ridge([x], sets, np.array([variance]))
        prior, point = variance / (x**2).mean(axis=0).sum(), PartialLikelihood(x, sets, beta)
        return beta @ beta / prior / 2 - point.loglik + np.linalg.slogdet(np.eye(30) + prior * point.information)[1] / 2

    best = minimize_scalar(loss, bounds=(0.01, 3), options={"xatol": 1e-3}).x
    assert fit_block_ridge([x], sets)[1][0] == pytest.approx(best, rel=0.1)


def test_every_layer_is_learned_from_patients_with_gaps():
    tables, outcome = cohort(1400)
    model = JointCox().fit(tables, outcome[:300])
    coef = model.model_.coef_
    assert coef["clinical: mgmt=methylated"] < -0.1
    assert coef["mutations: RB1"] > 0.2
    assert coef.filter(like="features").gt(0).mean() > 0.85
    assert harrell_c(outcome[300:], model.predict(only_patients(tables, outcome.index[300:]))).c > 0.67


def test_noise_features_are_shrunk_away():
    spreads = []
    for seed in range(5):
        tables, outcome = cohort(150, imaging=0, seed=seed, features=200)
        coef = JointCox().fit(tables, outcome).model_.coef_
        spreads.append(np.linalg.norm(coef.filter(like="features")))
    assert np.median(spreads) < 0.1


def test_deep_features_get_a_penalty_of_their_own():
    tables, outcome = cohort(200)
    noise = pd.DataFrame(np.random.default_rng(1).standard_normal((200, 1500)), outcome.index).add_prefix("t1_deep_")
    coef = JointCox(lasso_share=0).fit({"features": tables["features"].join(noise)}, outcome).model_.coef_.abs()
    assert coef.filter(like="conventional features").mean() > 10 * coef.filter(like="deep features").mean()


def test_frozen_model_scores_one_patient_as_in_a_batch():
    tables, outcome = cohort(100)
    model = JointCox().fit(tables, outcome)
    text = json.dumps(freeze(model))
    assert "P00" not in text
    thawed = thaw(json.loads(text), [JointCox, BlendedCox, CovariateEncoder, Standardiser])
    alone = thawed.predict_survival(only_patients(tables, outcome.index[[90]]), [6, 12])
    pd.testing.assert_frame_equal(alone, model.predict_survival(tables, [6, 12]).iloc[[90]])
