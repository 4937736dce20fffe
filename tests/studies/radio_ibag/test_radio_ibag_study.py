import numpy as np
import pandas as pd
import pytest

from gliomics.cohort import load_cohort
from gliomics.core.chain import SCORE, without_patients
from gliomics.core.errors import InputError
from gliomics.project.checkup import check_up
from gliomics.studies.model_file import FrozenModel
from gliomics.studies.radio_ibag import effects
from gliomics.studies.radio_ibag.extremes import leading_sequence
from gliomics.studies.radio_ibag.paths import graded
from gliomics.studies.radio_ibag.settings import RadioIbagSettings
from gliomics.studies.radio_ibag.steps import GENE_PARTS, PARTS
from gliomics.studies.radio_ibag.wording import platform_name
from gliomics.validation import cross_validate
from simulations.radio_ibag import is_planted, study_steps
from tests.studies.radio_ibag.cohorts import GENES, tables, write
from tests.workspace import Workspace

LIGHT = {"sampling": {"sampler": "direct", "draws": 500}, "validation": {"folds": 3}}
TRAINING, NEW = tables(), tables(seed=1, patients=110, prefix="NEW")


def run(folder, cohort, settings=None, **params):
    workspace = Workspace(folder / "workspace")
    workspace.run("radio_ibag", cohort=cohort, radio_ibag=LIGHT | (settings or {}), **params)
    return workspace.output(cohort.name, "radio_ibag"), workspace.results(cohort.name, "radio_ibag")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    gaps = {"expression": TRAINING["expression"].iloc[2:], "mirna": TRAINING["mirna"].iloc[7:]}
    return run(folder, write(folder / "site_a", TRAINING | gaps), external=write(folder / "site_b", NEW))


def test_the_planted_paths_are_traced_back_with_their_directions(planted):
    output, results = planted
    paths = pd.read_csv(output / "tables/trace_back.csv").dropna(subset="gene")
    scores = pd.read_csv(output / "meta_features.csv", index_col=0)
    true = paths[is_planted(paths, scores, TRAINING["traits"])]
    assert results["convergence"]["converged"]
    assert paths["strong"].any()
    assert set(paths.index[paths["strong"]]) <= set(true.index)
    # More expression shortens survival where it raises a meta-feature that shortens it.
    harmful = (true["gene_effect"] > 0) == (true["direction"] == "shorter")
    assert dict(zip(true["gene"], harmful, strict=True)) == {"EGFR": True, "CDK4": True, "PDGFRA": True, "PTEN": False}
    assert all(gene in " ".join(results["answer"]) for gene in paths.loc[paths["strong"], "gene"])


def test_the_score_holds_in_held_out_and_external_patients(planted):
    c_index = planted[1]["c_index"]
    assert min(c_index["held_out"], c_index["external"]) > 0.65


def test_stage_one_uses_unimaged_patients_and_only_expression_is_required(planted):
    output, results = planted
    assert results["patients"] == 158
    assert {fit["patients"] for fit in results["stage_one"]["fits"]} == {168}
    assert set(pd.read_csv(output / "excluded.csv", index_col=0).index[-2:]) == {"SIM-001", "SIM-002"}
    assert any(caution.startswith("5 of the 158 patients have no miRNA") for caution in results["cautions"])


def test_every_check_is_reported_and_no_patient_is_named(planted):
    output, results = planted
    figures = "feature_correlation loadings penalty_sweep expression_shares gam_against_linear gene_effects"
    figures += " survival_probabilities trace_back gene_probabilities chains"
    assert set(figures.split()) <= {figure.stem for figure in (output / "figures").iterdir()}
    assert {"extremes", "convergence", "thresholds", "hyperpriors"} & set(results["not_run"]) == {"extremes"}
    assert len(results["tables"]["prior_sensitivity"]) == 12
    grid = pd.DataFrame(results["tables"]["threshold_sensitivity"]).set_index(["gene threshold", "survival threshold"])
    assert grid.loc[(0.075, 0.05), "paths"] == results["trace_back"]["paths"]
    assert grid["paths"].iloc[0] >= grid["paths"].iloc[-1]
    assert not any("SIM-" in (output / name).read_text() for name in ("report.html", "results.json", "model.json"))


def test_a_new_patient_needs_expression_and_scores_the_same_alone(planted, tmp_path):
    model, external = FrozenModel.load(planted[0]), pd.read_csv(planted[0] / "external_predictions.csv", index_col=0)
    gaps = {name: NEW[name].drop(patient) for name, patient in (("expression", "NEW-001"), ("mirna", "NEW-002"))}
    scored = model.score(load_cohort(write(tmp_path / "gaps", NEW | gaps))).table
    assert scored["note"].dropna().to_dict() == {"NEW-001": "No expression.", "NEW-002": "Scored without mirna."}
    assert scored[SCORE].isna().tolist()[:2] == [True, False]
    assert scored[SCORE].iloc[2:].to_numpy() == pytest.approx(external[SCORE].iloc[2:].to_numpy())
    alone = model.score(load_cohort(write(tmp_path / "one", {name: t.iloc[[5]] for name, t in NEW.items()}))).table
    assert alone[SCORE].item() == pytest.approx(external.loc["NEW-006", SCORE])


def test_unconverged_fits_give_no_findings(tmp_path):
    short = {"sampling": {"sampler": "direct", "draws": 20, "extensions": 0}}
    output, results = run(tmp_path, write(tmp_path / "site", TRAINING), short)
    assert not results["convergence"]["converged"]
    assert results["stage_two"]["flagged"] is results["stage_three"]["flagged"] is None
    assert {"stage_two", "stage_three", "trace_back", "thresholds", "hyperpriors"} <= set(results["not_run"])
    assert "did not converge" in " ".join(results["answer"])
    assert not [path for path in output.rglob("*") if path.stem.endswith(("effects", "probabilities", "trace_back"))]


@pytest.mark.slow
def test_nuts_reports_its_divergences_and_the_way_out(tmp_path):
    sampling = {"sampler": "nuts", "chains": 2, "draws": 20, "tune": 20, "extensions": 0, "mean_sweeps": 20}
    tiny = {"sampling": sampling, "genes": ["EGFR"], "meta_features": {"components": 1}}
    output, results = run(tmp_path, write(tmp_path / "site", tables(patients=60)), tiny)
    assert "sampler to compiled" in results["not_run"]["stage_three"]
    assert pd.read_csv(output / "tables/convergence.csv")["divergences"].between(0, 40).all()


def test_noise_without_platforms_gives_no_path_and_no_prediction(tmp_path):
    noise = {name: table for name, table in tables("noise").items() if name in ("features", "expression", "outcome")}
    _, results = run(tmp_path, write(tmp_path / "site", noise), {"checks": {"hyperpriors": False}})
    assert "No upstream platform" in results["not_run"]["stage_one"]
    assert "Stage I: platforms to genes" in check_up(tmp_path / "site")["studies"]["radio_ibag"]["not_run"]
    assert results["trace_back"]["strong_paths"] == 0
    assert results["c_index"]["held_out_ci"][0] < 0.5


def test_a_refusal_comes_before_any_work(tmp_path):
    with pytest.raises(InputError, match="0 of the 1 listed gene"):
        run(tmp_path, write(tmp_path / "site", TRAINING), {"genes": "IDH1"})
    assert not list((tmp_path / "workspace/data").rglob("*.pickle"))


def test_a_fold_refits_every_stage_from_means_without_its_patients():
    chain, outcome = study_steps(TRAINING, RadioIbagSettings(), GENES, seed=0), TRAINING["outcome"]
    fold = cross_validate(chain, TRAINING, outcome, folds=3, repeats=1).folds[0]
    test = fold.predictions.risk.index
    by_hand = chain.for_folds().fitted(without_patients(TRAINING, test), outcome.drop(test))
    assert fold.predictions.risk["score"].to_numpy() == pytest.approx(by_hand.predict(TRAINING)[test].to_numpy())
    assert set(fold.model.chain[GENE_PARTS].comparison_["patients"]) == {170 - len(test)}
    assert (fold.model.chain[PARTS].sampler, chain[PARTS].sampler) == ("means", "compiled")


def test_passed_draws_reach_stage_three():
    known, passed = (
        study_steps(TRAINING, RadioIbagSettings(passed_draws=draws), GENES, seed=0)
        .for_folds()
        .fitted(TRAINING, TRAINING["outcome"])
        for draws in (0, 4)
    )
    assert [len(chain[SCORE].convergence_) for chain in (known, passed)] == [1, 4]
    assert 0.9 < known.predict(TRAINING).corr(passed.predict(TRAINING)) < 1


def test_a_path_is_strong_only_if_both_links_are():
    paths = graded(pd.DataFrame({"fdr": [0.01, 0.3, 0.01, 0.1], "gene_fdr": [np.nan, 0.01, 0.2, 0.05]}), 0.1)
    assert paths["strong"].tolist() == [True, False, False, False]
    assert paths["path_fdr"].tolist()[:3] == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(("name", "patients", "genes"), [("tcga_gbm", 69, 10), ("tcga_lgg", 61, 36)])
@pytest.mark.slow
def test_it_runs_on_real_patients(example_cohort, tmp_path, name, patients, genes):
    _, results = run(tmp_path, example_cohort(name), {"meta_features": {"components": 2}}, profile="quick")
    assert (results["patients"], results["stage_one"]["genes"]) == (patients, genes)
    assert [row["platform"] for row in results["tables"]["platforms"]] == ["copy number", "miRNA", "other expression"]
    assert results["convergence"]["converged"]
    assert results["c_index"]["held_out"] < results["c_index"]["apparent"]


def test_the_heat_map_of_gene_effects_agrees_with_their_table(planted, monkeypatch):
    table, drawn = pd.read_csv(planted[0] / "tables/gene_effects.csv"), {}
    monkeypatch.setattr(effects, "heat_map_figure", lambda means, *_, marks, **__: drawn.update(a=means, b=marks))
    effects._gene_panels(table, table[table["flagged"]])
    for row in table.itertuples():
        cell = f"{row.gene} ({platform_name(row.platform)})", row.meta_feature
        assert (drawn["a"].loc[cell], drawn["b"].loc[cell]) == (row.mean, row.flagged)


def test_a_meta_feature_is_pictured_on_the_sequence_that_it_reads():
    loadings = pd.Series({"t1_a": 0.3, "t1ce_a": -0.7, "flair_a": 0.4, "flair_b": 0.4, "tumour_shape": 0.9})
    assert leading_sequence(loadings, ["flair", "t1", "t1ce"]) == "t1ce"
