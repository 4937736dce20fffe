import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from gliomics.cohort import load_cohort
from gliomics.cohort.demo import lesions, simulate
from gliomics.cohort.demo.molecular import gene_sets
from gliomics.cohort.demo.truth import SUBTYPE_PATHWAYS
from gliomics.core.errors import InputError
from gliomics.studies.external import check_external
from gliomics.studies.model_file import FrozenModel
from gliomics.studies.pseudoprogression.groups import from_landmark
from gliomics.studies.pseudoprogression.settings import PseudoprogressionSettings
from gliomics.studies.pseudoprogression.study import PSEUDOPROGRESSION
from tests.leaks import assert_no_leak
from tests.workspace import Workspace

STUDY = "pseudoprogression"
PATHWAY = SUBTYPE_PATHWAYS[lesions.PLANTED_SUBTYPE]
PLANTED = gene_sets()[PATHWAY]
LIGHT = {
    "dictionary": {"atoms": 30, "stride": 3, "training_patches": 2000},
    "svm": {"max_features": 20},
    "screen": {"alpha": 0.02},
    "validation": {"folds": 3, "imputations": 2},
    "permutations": 39,
    "bootstrap": 100,
}


def write_cohort(folder, patients=200, seed=0, keys=("expression",), unit=1.0):
    """A simulated cohort without structural MRI. `unit` stands for another platform."""
    folder.mkdir()
    cohort = simulate(patients, seed, folder.name.upper())
    clinical, rng = cohort.clinical, np.random.default_rng(seed)
    if "label" in keys:
        clinical = clinical.join(lesions.write_lesions(folder, cohort, rng))
        features = rng.normal((clinical[["progression"]] == lesions.CLASSES[1]) * 1.0, 1, (patients, 6))
        pd.DataFrame(features, clinical.index).add_prefix("f").to_csv(folder / "features.csv")
    clinical.to_csv(folder / "clinical.csv")
    logs = np.log2(1 + 1e6 * cohort.counts.div(cohort.counts.sum(axis=1), axis=0))
    (logs * unit).round(4).to_csv(folder / "expression.csv")
    (folder / "sets.gmt").write_text("".join("\t".join([name, "", *own]) + "\n" for name, own in gene_sets().items()))
    entries = lesions.ENTRIES | {
        "expression": {"file": "expression.csv", "scale": "log"},
        "gene_sets": "sets.gmt",
        "radiomics": "features.csv",
    }
    manifest = {
        "simulated": True,
        "clinical": {"file": "clinical.csv", "id": "patient"},
        "endpoints": {"os": {"time": "os_days", "event": "os_event", "unit": "days"}},
        "covariates": ["age", "sex"],
    }
    (folder / "cohort.yml").write_text(yaml.safe_dump(manifest | {key: entries[key] for key in keys}))
    return folder


def run(folder, cohort, settings, **params):
    workspace = Workspace(folder / "workspace")
    workspace.run(STUDY, cohort=cohort, profile="quick", **{STUDY: LIGHT | settings}, **params)
    return workspace.results(cohort.name, STUDY), workspace.output(cohort.name, STUDY)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    cohort = write_cohort(folder / "sim", keys=("expression", "gene_sets", "label", "diffusion"))
    return *run(folder, cohort, {}, external=write_cohort(folder / "ext", 100, seed=1)), folder


def test_the_planted_texture_genes_and_survival_are_recovered(full):
    results, _, _ = full
    assert not results["not_run"]
    assert results["imaging"]["held_out"]["auc"]["low"] > 0.7
    assert len(set(results["genes"]["chosen"]) & set(PLANTED)) >= 10
    assert results["tables"]["enrichment"][0]["gene_set"] == PATHWAY
    assert results["label_survival"]["hazard_ratio"] < 1
    assert results["cut_point"]["corrected_p"] <= 0.05
    assert min(results["c_index"]["held_out"], results["c_index"]["external"]) > 0.6


def test_shared_files_name_no_patient_and_the_model_needs_only_its_genes(full):
    results, output, _ = full
    for name in ("report.html", "results.json", "model.json"):
        assert "SIM-0" not in (output / name).read_text(encoding="utf-8")
    assert "SIM-005" in (output / "quality.html").read_text(encoding="utf-8")
    chain = FrozenModel.load(output).model.chain
    assert chain.inputs == {"expression"}
    assert list(chain["genes"].selected_) == results["genes"]["chosen"]


def test_one_patient_alone_gets_the_published_formula(full, tmp_path):
    results, output, _ = full
    folder = write_cohort(tmp_path / "ext", 100, seed=1)
    alone = pd.read_csv(folder / "expression.csv", index_col=0).iloc[[3]]
    alone.to_csv(folder / "expression.csv")
    scored = FrozenModel.load(output).score(load_cohort(folder)).table.iloc[0]
    in_batch = pd.read_csv(output / "external_predictions.csv", index_col=0).loc[scored.name]
    genes = pd.DataFrame(results["tables"]["coefficients"]).set_index("gene")
    by_hand = ((alone.iloc[0][genes.index] - genes["mean"]) / genes["SD"]) @ genes["coefficient"] + results["intercept"]
    assert scored["risk_score"] == pytest.approx(in_batch["risk_score"]) == pytest.approx(by_hand)
    assert scored["survival_score"] == pytest.approx(1 / (1 + np.exp(by_hand)))


def test_another_platform_is_refused_until_a_normalisation_is_declared(full, tmp_path):
    _, output, folder = full
    other = write_cohort(tmp_path / "ext", 100, seed=1, unit=0.5)
    with pytest.raises(InputError, match="normalisation=cohort"):
        FrozenModel.load(output).score(load_cohort(other))
    results, _ = run(tmp_path, folder / "sim", {"genes": " ".join(PLANTED), "normalisation": "cohort"}, external=other)
    assert results["c_index"]["external"] > 0.6
    assert "given in the settings" in json.dumps(results["not_run"])


def test_z_scoring_the_whole_cohort_cannot_reach_the_held_out_scores(tmp_path):
    cohort = write_cohort(tmp_path / "sim", 80, keys=("label", "radiomics", "expression"))
    scores = []
    for normalisation in ("training", "cohort"):
        _, output = run(tmp_path / normalisation, cohort, {"normalisation": normalisation})
        scores.append(pd.read_csv(output / "held_out.csv")["risk_score"])
    np.testing.assert_allclose(*scores, atol=1e-5)


@pytest.mark.parametrize("followed", [True, False])
def test_a_feature_table_and_a_label_are_enough_for_the_classifier(tmp_path, followed):
    cohort = write_cohort(tmp_path / "sim", 80, keys=("label", "radiomics"))
    manifest = yaml.safe_load((cohort / "cohort.yml").read_text()) | {"site": "resection"}
    if not followed:
        del manifest["endpoints"]
    (cohort / "cohort.yml").write_text(yaml.safe_dump(manifest))
    results, output = run(tmp_path, cohort, {})
    assert ("with no follow-up" in (output / "report.html").read_text(encoding="utf-8")) != followed
    assert results["imaging"]["held_out"]["auc"]["low"] > 0.7
    assert "no `expression`" in json.dumps(results["not_run"])
    assert not (output / "model.json").exists()
    evidence = (output / "evidence.html").read_text(encoding="utf-8")
    assert " 0 events" not in evidence and "was tested beside" not in evidence


def test_when_no_gene_passes_the_report_says_so(tmp_path):
    cohort = write_cohort(tmp_path / "sim", 80, keys=("expression", "gene_sets", "label", "radiomics"))
    results, _ = run(tmp_path, cohort, {"screen": {"alpha": 1e-30}})
    assert results["c_index"]["held_out"] == 0.5
    assert "predicts nothing" in results["answer"][0]
    status = {row["item"]: row["status"] for row in results["tables"]["checklist_tripod_ai"]}
    assert [status[item] for item in ("12a", "15", "22")] == ["met", "not met", "not met"]


@pytest.mark.parametrize(
    ("patients", "keys", "settings", "message"),
    [
        (60, ("expression",), {}, "no two-class label"),
        (20, ("label",), {}, "no expression"),
        (60, ("expression",), {"genes": "EGFR, IRF9"}, "lacks ['IRF9']"),
        (60, ("expression",), {"genes": ["EGFR"], "score": {"horizon": 200}}, "score.horizon"),
        (20, ("expression", "label", "diffusion"), {}, "each class needs 10 patients with imaging"),
    ],
)
def test_a_cohort_that_cannot_feed_it_is_refused_with_the_reason(tmp_path, patients, keys, settings, message):
    cohort = load_cohort(write_cohort(tmp_path / "sim", patients, keys=keys))
    assert message in " ".join(PSEUDOPROGRESSION.obstacles(cohort, PseudoprogressionSettings(**settings)))


def test_a_patient_whose_label_and_scans_chose_the_genes_cannot_be_external(tmp_path):
    training = write_cohort(tmp_path / "sim", 80, keys=("expression", "label", "radiomics"))
    external = shutil.copytree(training, tmp_path / "ext")
    expression = pd.read_csv(training / "expression.csv", index_col=0)
    expression[:50].to_csv(training / "expression.csv")
    expression[50:].to_csv(external / "expression.csv")
    cohort = load_cohort(training)
    source = PSEUDOPROGRESSION.source.for_training(cohort, PseudoprogressionSettings())
    with pytest.raises(InputError, match="are in both"):
        check_external(cohort, load_cohort(external), source, "os")


def test_a_fold_learns_nothing_from_its_own_patients(full, tmp_path):
    cohort = load_cohort(full[2] / "sim")
    assert_no_leak(PSEUDOPROGRESSION, cohort, LIGHT | {"dictionary": LIGHT["dictionary"] | {"stride": 8}}, tmp_path)


def test_listed_genes_are_spelled_as_the_expression_table_spells_them():
    assert PseudoprogressionSettings(genes="egfr FOXO1A; EGFR C9ORF72").genes == ["EGFR", "FOXO1", "C9orf72"]


def test_survival_by_label_starts_at_each_landmark():
    outcome = pd.DataFrame({"time": [10.0, 3, 8, 9], "event": 1}, list("abcd"))
    assert from_landmark(outcome, pd.Series({"a": 4, "b": 3, "c": np.nan}))["time"].to_dict() == {"a": 6}


def test_the_score_runs_on_real_tcga_expression(example_cohort, tmp_path):
    cohort = example_cohort("tcga_lgg")
    with (cohort / "cohort.yml").open("a") as manifest:
        manifest.write("label: {column: IDH_STATUS, positive: Mutant, time: 0}\n")
    results, _ = run(tmp_path, cohort, {"screen": {"max_genes": 50}})
    assert results["patients"] > 400
    assert results["label_survival"]["high"] < 0.5
    assert results["c_index"]["held_out_ci"][0] > 0.6
