import json

import numpy as np
import pandas as pd
import pytest

from gliomics.bayes.sensitivity import prior_sensitivity
from gliomics.core.errors import InputError
from gliomics.core.freezing import freeze, thaw
from gliomics.core.parallel import compute_on
from gliomics.radiogenomics.gene_effects import GeneEffects


@pytest.fixture(scope="module")
def tables():
    """200 patients with genomics, of whom 190 are imaged; one more has only images. RmF2 is noise."""
    rng, index = np.random.default_rng(0), pd.Index([f"P{i}" for i in range(201)], name="patient")
    columns = [f"G{i}:{platform}" for platform in ("cn", "mirna", "other") for i in range(4)]
    parts = pd.DataFrame(rng.normal(size=(201, 12)), index, columns)
    features = pd.DataFrame(0.7 * rng.normal(size=(201, 2)), index, ["RmF1", "RmF2"])
    features["RmF1"] -= 0.7 * parts["G2:mirna"]
    return {"gene_parts": parts.iloc[:200], "meta_features": features.iloc[:9:-1]}


@pytest.fixture(scope="module")
def model(tables):
    return GeneEffects(sampler="direct").fit(tables)


def test_flags_the_planted_gene_and_nothing_in_noise(model):
    strong = model.effects().query("fdr < 0.1")
    assert strong[["meta_feature", "gene", "platform"]].to_numpy().tolist() == [["RmF1", "G2", "mirna"]]
    assert strong["low"].item() < -0.7 < strong["high"].item()
    assert (model.converged_, model.n_patients_) == (True, 190)


def test_four_parts_sum_to_the_meta_feature(model, tables):
    parts = model.transform(tables).filter(like="RmF1")
    assert list(parts) == ["RmF1:cn", "RmF1:mirna", "RmF1:other", "RmF1:non_genomic"]
    np.testing.assert_allclose(parts.sum(axis=1), tables["meta_features"]["RmF1"])
    assert parts["RmF1:cn"].std() < parts["RmF1:mirna"].std() / 5
    assert (parts.loc["P200"].iloc[:3] == 0).all()


def test_part_draws_scatter_about_the_mean(model, tables):
    draws = np.array(model.part_draws(tables, 200))
    np.testing.assert_allclose(draws.mean(axis=0), model.transform(tables), atol=0.05)
    assert np.median(draws.std(axis=0)) > 0.03


def test_flags_of_an_unconverged_fit_are_withheld(tables):
    effects = GeneEffects(sampler="means").fit(tables).effects()
    assert effects["probability"].max() > 0.99
    assert not effects["flagged"].any()


def test_any_number_of_workers_gives_the_same_numbers(tables):
    with compute_on(2):
        spread = GeneEffects(sampler="means").fit(tables)
    pd.testing.assert_frame_equal(spread.coef_, GeneEffects(sampler="means").fit(tables).coef_, check_exact=True)


def test_sensitivity_tables(model, tables):
    by_threshold = {value: model.effects(value)["probability"].mean() for value in model.paper_thresholds}
    assert by_threshold[0.05] > by_threshold[0.075] > by_threshold[0.1]
    first = tables | {"meta_features": tables["meta_features"][["RmF1"]]}
    row = prior_sensitivity(model, first, priors={"wide": {"signal_share": 2}}).loc["wide"]
    assert (row["converged"], row["lost"]) == (True, 0)
    assert row["kept"] >= 1
    assert 0.99 < row["correlation"] < 1


def test_frozen_model_splits_one_patient_as_in_a_batch(model, tables):
    thawed = thaw(json.loads(json.dumps(freeze(model))), [GeneEffects])
    one = thawed.transform({name: table.loc[["P50"]] for name, table in tables.items()})
    pd.testing.assert_frame_equal(one, model.transform(tables).loc[["P50"]])


def test_tables_without_common_patients_are_refused(tables):
    with pytest.raises(InputError, match="0 patients have both"):
        GeneEffects().fit(tables | {"gene_parts": tables["gene_parts"].add_suffix("-01", axis=0)})
