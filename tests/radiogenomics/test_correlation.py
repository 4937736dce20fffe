import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gliomics.cohort.demo import simulate
from gliomics.cohort.demo.molecular import gene_sets
from gliomics.cohort.demo.truth import PROGRESSION_PATHWAY
from gliomics.core.errors import InputError
from gliomics.radiogenomics.correlation import correlate

METHODS = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}


def noise(seed, *shape):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=shape)).rename(index="p{}".format)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("missing", [0, 0.04, 0.3])
def test_matches_scipy_with_ties_and_gaps(method, missing):
    rng = np.random.default_rng(0)
    features = noise(1, 40, 6).round(1)
    targets = (noise(2, 40, 12) * np.logspace(-1, 1, 12)).add(features[0], axis=0).round(1) + 1e4
    features, targets = (table.mask(rng.random(table.shape) < missing) for table in (features, targets))
    result = correlate(features, targets[::-1], method)
    for feature, target in np.ndindex(6, 12):
        pair = pd.concat([features[feature], targets[target]], axis=1).dropna().to_numpy()
        expected = METHODS[method](*pair.T)
        assert result.r.iat[feature, target] == pytest.approx(expected.statistic, abs=1e-10)
        assert result.p.iat[feature, target] == pytest.approx(expected.pvalue, rel=1e-8, abs=0)
        assert result.patients.iat[feature, target] == len(pair)
    np.testing.assert_allclose(result.fdr.to_numpy().ravel(), stats.false_discovery_control(result.p, axis=None))


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_sparse_columns_are_no_tests(method):
    features = noise(0, 20, 1)
    columns = {
        "constant": 0.1,
        "constant but for a gap": [np.inf] + [0.1] * 19,
        "four values": [1, 2, 3, 4] + [np.nan] * 16,
        "empty": np.nan,
        "copy": features[0],
    }
    result = correlate(features, pd.DataFrame(columns, features.index), method)
    assert result.p.count().sum() == 1
    assert (result.p["copy"].item() < 0.05, result.patients["copy"].item()) == (True, 20)


@pytest.mark.parametrize("method", METHODS)
def test_noise_gives_the_hits_expected_by_chance(method):
    result = correlate(noise(0, 60, 20), noise(1, 60, 2000), method)
    assert (result.p < 0.01).mean(axis=None) == pytest.approx(0.01, rel=0.15)
    assert result.fdr.min(axis=None) > 0.05


def test_the_planted_pathways_genes_are_found():
    cohort = simulate(150)
    expression = cohort.counts.div(cohort.counts.median(axis=1), axis=0)
    fdr = correlate(cohort.latent[["pfs_imaging_risk"]], expression).fdr.iloc[0]
    found = set(fdr.index[fdr < 0.01])
    planted = set(gene_sets()[PROGRESSION_PATHWAY])
    assert len(found & planted) >= 36
    assert len(found - planted) <= 3


def test_bad_input_is_named():
    table = noise(0, 10, 2)
    with pytest.raises(InputError, match=r"there are 0.*'p0'.*'P0'"):
        correlate(table, table.rename(index=str.upper))
    with pytest.raises(InputError, match="p0 has several"):
        correlate(table, pd.concat([table, table]))
    with pytest.raises(InputError, match="got 'kendall'"):
        correlate(table, table, "kendall")
