import json

import numpy as np
import pandas as pd
import pytest
from lifelines import LogNormalAFTFitter

from gliomics.core.chain import SCORE
from gliomics.core.errors import InputError
from gliomics.core.freezing import freeze, thaw
from gliomics.stats.concordance import harrell_c
from gliomics.survival.bayesian_aft import BayesianAFT, trace_back
from tests.survival.planted_paths import PATHS, found_paths, radio_ibag, shuffle_genomics, simulate


def cohort(shift=0.0):
    """The first part halves survival and the second lengthens it; every second patient's log2 time is shifted."""
    rng, index = np.random.default_rng(0), pd.Index([f"P{i}" for i in range(400)], name="patient")
    X = pd.DataFrame(rng.normal(size=(400, 3)), index, ["RmF1:cn", "RmF2:cn", "RmF1:non_genomic"])
    time, limit = 2 ** (4 + X @ [-1, 0.5, 0] + np.tile([0, shift], 200) + rng.normal(size=400)), rng.uniform(5, 90, 400)
    return X, pd.DataFrame({"time": np.minimum(time, limit), "event": time <= limit})


@pytest.fixture(scope="module")
def model():
    return BayesianAFT(sampler="direct").fit(*cohort())


def test_matches_the_maximum_likelihood_fit_when_data_dominate(model):
    X, outcome = cohort()
    oracle = LogNormalAFTFitter().fit(X.join(outcome), "time", "event")
    np.testing.assert_allclose(model.coef_, oracle.params_["mu_"][X.columns] / np.log(2), atol=0.04)
    np.testing.assert_allclose(
        model.predict_survival(X, [6, 24]), oracle.predict_survival_function(X, [6, 24]).T, atol=0.04
    )
    assert model.predict(X).corr(X["RmF1:cn"]) > 0.8
    assert (model.predict_survival(X, [0]) == 1).all(axis=None)


def test_flags_follow_the_papers_rule(model):
    assert model.effects().query("flagged")["direction"].to_dict() == {"RmF1:cn": "shorter", "RmF2:cn": "longer"}
    ratio = 2**model.coef_draws_
    np.testing.assert_allclose(model.effects(0.45)["p_negative"], (ratio < 0.55).mean())
    np.testing.assert_allclose(model.effects(0.45)["p_positive"], (ratio > 1.45).mean())
    assert not model.effects(0.6)["flagged"].any()


def test_each_stratum_has_its_own_level():
    X, outcome = cohort(shift=-3)
    strata = pd.Series(["LGG", "GBM"] * 200, X.index)
    fit = BayesianAFT(sampler="means").fit(X, outcome.assign(stratum=strata))
    np.testing.assert_allclose([*fit.levels_[["GBM", "LGG"]], fit.sigma2_], [1, 4, 1], atol=0.2)
    survival = fit.predict_survival(X.iloc[:3] * 0, [2], ["GBM", "LGG", "unseen"])
    np.testing.assert_allclose(survival[2], [0.5, 1, np.nan], atol=0.07)
    with pytest.raises(InputError, match="stratified"):
        fit.predict_survival(X, [12])


def test_time_zero_is_counted_and_handled():
    X, outcome = cohort()
    outcome.loc["P0"], outcome.loc["P1"] = (0.0, True), (0.0, False)
    fit = BayesianAFT(sampler="means").fit(X, outcome)
    assert (fit.n_zero_deaths_, fit.n_zero_censored_) == (1, 1)
    outcome.loc["P0", "time"] = outcome["time"].iloc[2:].min() / 2
    pd.testing.assert_series_equal(fit.coef_, BayesianAFT(sampler="means").fit(X, outcome.drop("P1")).coef_)


def test_passing_draws_widens_the_posterior(model):
    X, outcome = cohort()
    pooled = BayesianAFT(sampler="means").fit(X, outcome, part_draws=[0.8 * X, 1.25 * X])
    assert pooled.coef_draws_["RmF1:cn"].std() > 2 * model.coef_draws_["RmF1:cn"].std()


def test_frozen_model_predicts_one_patient_as_in_a_batch(model):
    X, thawed = cohort()[0], thaw(json.loads(json.dumps(freeze(model))), [BayesianAFT])
    pd.testing.assert_series_equal(thawed.predict(X[:1]), model.predict(X)[:1])
    pd.testing.assert_frame_equal(thawed.predict_survival(X[:1], [12]), model.predict_survival(X, [12])[:1])


def test_an_outcome_without_events_is_refused():
    X, outcome = cohort()
    with pytest.raises(InputError, match="No patient has an event"):
        BayesianAFT().fit(X, outcome.assign(event=0))


def fitted(simulated):
    return radio_ibag("direct").fitted(simulated.tables, simulated.outcome)


def test_the_three_stages_recover_planted_paths_and_predict():
    simulated, new = simulate(0), simulate(1)
    chain = fitted(simulated)
    paths = found_paths(simulated, chain).query("fdr <= 0.1 and gene_fdr <= 0.1")
    assert paths["planted"].all()
    expected = {(gene, platform, "longer" if effect > 0 else "shorter") for gene, platform, effect in PATHS}
    assert set(zip(paths["gene"], paths["platform"], paths["direction"], strict=True)) == expected
    assert harrell_c(new.outcome, chain.predict(new.tables)).c > 0.7

    groups = chain["meta_features"].group_shares(pd.Series({f"feature_{j}": f"block {j // 12}" for j in range(72)}))
    table = trace_back(chain[SCORE].effects(), chain["parts"].effects(), chain["gene_parts"].shares_, groups)
    assert table.query("gene == 'G0' and platform == 'copy_number'")["feature_group"].iloc[0] == "block 0"
    assert table.query("feature_group == 'block 3' and platform == 'non_genomic'")["gene"].isna().item()


@pytest.mark.parametrize("shuffled", [False, True], ids=["noise", "shuffled genomics"])
def test_no_path_is_found_where_none_exists(shuffled):
    simulated = shuffle_genomics(simulate(2), 0) if shuffled else simulate(2, signal=False)
    chain = fitted(simulated)
    assert chain["parts"].converged_
    assert chain[SCORE].converged_
    assert found_paths(simulated, chain).query("fdr <= 0.1 and gene_fdr <= 0.1").empty
