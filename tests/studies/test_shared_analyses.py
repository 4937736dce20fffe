"""What every study gets: harmonisation, the ICC filter, the user's design, the controls and the evidence."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from gliomics.cli import main
from gliomics.cohort import load_cohort
from gliomics.core.errors import InputError
from gliomics.studies.comparison import write_comparison
from gliomics.studies.evidence.checklists import METRICS
from gliomics.studies.model_file import FrozenModel
from gliomics.studies.registry import STUDIES
from tests import five_studies
from tests.five_studies import SETTINGS, read
from tests.table_cohorts import simulate, write_cohort
from tests.workspace import Workspace

ROBUSTNESS = {"combat": True, "min_icc": 0.75, "shuffles": 5}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a study on first use, with every option."""
    folder = tmp_path_factory.mktemp("five")
    cohort, workspace = five_studies.write(folder / "sim"), Workspace(folder / "workspace")

    def of(study):
        if not workspace.output("sim", study).exists():
            workspace.run(study, cohort=cohort, profile="quick", robustness=ROBUSTNESS, **SETTINGS)
        return workspace.results("sim", study), workspace.output("sim", study), cohort

    return of


def table(results, name, *index):
    return pd.DataFrame(results["tables"][name]).set_index(list(index))


def predict(*arguments):
    return CliRunner().invoke(main, ["predict", *map(str, arguments)])


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.slow
def test_every_study_harmonises_filters_and_tests_as_asked(run, study):
    results, output, _ = run(study)
    assert min(results["c_index"][name][0] for name in ("test_ci", "site_left_out_ci")) > 0.5
    assert results["shuffled"]["mean"] == pytest.approx(0.5, abs=0.05)
    differing = table(results, "site_dependence", "of")["differ by site"]
    assert (differing["features, as measured"], differing["features, after ComBat"]) == (12, 0)
    assert results["agreement"]["kept"] == 12
    assert read(output / "icc.csv")["icc"].idxmin() == "unstable"
    assert '"unstable"' not in (output / "model.json").read_text()
    assert read(output / "held_out.csv").index.intersection(read(output / "test_predictions.csv").index).empty


@pytest.mark.parametrize("study", STUDIES)
def test_predict_gives_the_test_sets_numbers_and_a_page(run, study, tmp_path):
    _, output, cohort = run(study)
    expected = read(output / "test_predictions.csv").dropna(subset="risk_score")
    patient = expected["risk_score"].idxmax()
    result = predict(output, cohort, "--out", tmp_path / "p.csv", "--pages", tmp_path, "--patient", patient)
    assert result.exit_code == 0, result.output
    scores = read(tmp_path / "p.csv").filter(regex="risk|survival").loc[expected.index]
    pd.testing.assert_frame_equal(scores, expected[scores.columns])
    (page,) = tmp_path.glob("*.html")
    for words in (f"Patient {patient}", "for research use", "high-risk group", "Kaplan-Meier curve", "greatest of"):
        assert words in page.read_text()


@pytest.mark.parametrize("study", STUDIES)
def test_a_model_holds_no_patients_id_or_extreme_value(run, study):
    _, output, cohort = run(study)
    text, numbers = (output / "model.json").read_text(), set()
    json.loads(text, parse_float=lambda number: numbers.add(float(number)))
    measured = pd.concat([read(cohort / "features.csv"), read(cohort / "expression.csv")], axis=1)
    extremes = measured.loc[read(output / "held_out.csv").index].agg(["min", "max"])
    assert numbers.isdisjoint(extremes.to_numpy().ravel())
    assert "SIM-" not in text


def test_test_patients_play_no_part_in_the_model(run, tmp_path):
    _, output, cohort = run("habitats")
    altered = shutil.copytree(cohort, tmp_path / "sim")
    test = read(cohort / "clinical.csv").query("part == 'test'").index
    for name, columns in (("clinical", ["time", "age"]), ("features", slice(None)), ("second", slice(None))):
        values = read(altered / f"{name}.csv")
        values.loc[values.index.isin(test), columns] *= 3
        values.to_csv(altered / f"{name}.csv")
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("habitats", cohort=altered, profile="quick", robustness=ROBUSTNESS | {"shuffles": 0}, **SETTINGS)
    assert (workspace.output("sim", "habitats") / "model.json").read_text() == (output / "model.json").read_text()
    with pytest.raises(InputError, match="no results of the stage 'imaging'"):
        workspace.run("validation", ["habitats"], cohort=altered, profile="quick", **SETTINGS)


def test_the_users_score_is_validated(run):
    results, output, cohort = run("habitats")
    oracle = pytest.importorskip("sksurv.metrics").concordance_index_censored
    patients = read(cohort / "clinical.csv").loc[read(output / "held_out.csv").index]
    own = table(results, "own_scores", "measure")
    expected = oracle(patients["event"] == 1, patients["time"], patients["grade"])[0]
    assert own.loc["Harrell's C", "estimate"] == pytest.approx(expected)
    assert own.loc["Hazard ratio per SD", "low"] > 1
    assert own.loc["Gain in C over the clinical model", "estimate"] > 0.1
    assert own.loc["C minus that of this study's held-out score", "estimate"] < 0


def test_a_new_site_and_values_outside_the_training_range_are_flagged(run, tmp_path):
    _, output, cohort = run("habitats")
    model = FrozenModel.load(output)
    usual = model.score(load_cohort(cohort)).table
    assert not usual["outside_training_range"].any()
    new = shutil.copytree(cohort, tmp_path / "new")
    features, clinical = read(new / "features.csv"), read(new / "clinical.csv")
    moved, extreme, harmless, gappy = features.index[:4]
    weights = model.model.chain["risk_score"].coef_.abs()
    clinical.loc[moved, "hospital"] = "Elsewhere"
    features.loc[extreme, weights.idxmax()] = 50
    features.loc[harmless, ["unstable", weights.idxmin()]] = 8
    features.loc[gappy, features.columns[:4]] = np.nan
    features.to_csv(new / "features.csv")
    clinical.to_csv(new / "clinical.csv")
    scored = model.score(load_cohort(new)).table
    assert scored.index[scored["outside_training_range"] == 1].tolist() == [extreme]
    notes = scored["note"].dropna()
    assert notes.index.tolist() == [moved, extreme, gappy]
    assert "Not harmonised" in notes[moved]
    assert "1 of 12 values lie more than 4 SDs" in notes[extreme]
    assert "4 of 12 values are missing" in notes[gappy]
    assert scored.loc[features.index, "risk_score"].notna().all()
    pd.testing.assert_frame_equal(scored[4:].drop(columns="note"), usual[4:].drop(columns="note"))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    workspace, cohort = Workspace(folder / "workspace"), write_cohort(folder / "a", *simulate(120, features=150))
    workspace.run("habitats", cohort=cohort, profile="quick", habitats=SETTINGS["habitats"])
    return workspace, cohort


def test_the_drivers_of_a_linear_score_are_its_terms(plain):
    workspace, cohort = plain
    model = FrozenModel.load(workspace.output("a", "habitats"))
    outputs, lasso = model.score(load_cohort(cohort)).predictions.outputs, model.model.chain["risk_score"]
    terms = (lasso.coef_ * outputs["z_scores"].loc["P007"] / model.model.spread).loc[lambda term: term != 0]
    effects = model.training.drivers(model.model, outputs, "P007")["effect"].droplevel(0)
    assert effects.to_dict() == pytest.approx(terms.to_dict(), abs=1e-8)


def test_pages_keep_an_id_as_text_and_overwrite_nothing_else(plain, tmp_path):
    model, out = plain[0].output("a", "habitats"), tmp_path / "p.csv"
    ids = {"P000": "../<b>x", "P001": "B2"}
    cohort = write_cohort(tmp_path / "new", *(part[:2].rename(index=ids) for part in simulate(9, features=150)))
    assert "Wrote 2 pages" in predict(model, cohort, "--out", out, "--pages", tmp_path / "pages").output
    marked, clean = sorted((tmp_path / "pages").iterdir(), key=lambda path: "B2" in path.name)
    assert "&lt;b&gt;x" in marked.read_text()
    clean.write_text("mine")
    assert "not an earlier patient's page" in predict(model, cohort, "--out", out, "--pages", clean.parent).output
    assert "no patient 'B3'" in predict(model, cohort, "--out", out, "--pages", tmp_path, "--patient", "B3").output
    assert clean.read_text() == "mine"


def test_the_evidence_follows_the_run_and_open_items_earn_nothing(run, plain):
    assert sum(item.weight for item in METRICS) == pytest.approx(1)
    full, bare = run("habitats")[0], plain[0].results("a", "habitats")
    ours, theirs = (table(results, "checklist_metrics", "item") for results in (full, bare))
    assert ours.index[ours["status"] != theirs["status"]].tolist() == ["14", "26"]
    assert set(ours.loc[["1", "2", "3", "4", "6", "8", "28", "29", "30"], "status"]) == {"open"}
    assert ours.loc["27", "status"] == "not met"
    assert full["metrics_score"]["earned"] == pytest.approx(ours.query("status == 'met'")["weight"].sum() / 0.98)
    assert bare["sample_size"]["supported"] < 10 < 150 < bare["sample_size"]["needed"]
    report = (plain[0].output("a", "habitats") / "report.html").read_text()
    assert "Shuffled outcomes</h2>" not in report
    assert "robustness.shuffles" in report
    assert "TRIPOD+AI" in (plain[0].output("a", "habitats") / "evidence.html").read_text()


def test_studies_are_paired_only_on_one_endpoint_and_the_same_files(run, tmp_path):
    (folder,) = {run(study)[1].parent for study in ("habitats", "lgg_pfs", "pseudoprogression")}
    pairs = pd.read_csv(folder / "study_differences.csv", index_col=[0, 1])
    assert pairs.loc[("pseudoprogression", "habitats"), "estimate"] < -0.05
    assert "lgg_pfs" not in str(list(pairs.index))
    page = (folder / "studies.html").read_text()
    assert "endpoints differ" in page
    assert all(f'href="{study}/report.html"' in page for study in STUDIES)
    assert "SIM" not in page.split("<img")[0]
    path = shutil.copytree(folder, tmp_path / "sim") / "habitats/results.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"input_hashes": {"cohort": {}}}))
    assert "files changed" in write_comparison(tmp_path / "sim", list(STUDIES)).read_text()


@pytest.mark.parametrize(
    ("robustness", "message"),
    [
        ({"combat": True}, "Add `site`"),
        ({"min_icc": 0.8}, "second_radiomics"),
        ({"reference_site": "a"}, "combat=true"),
    ],
)
def test_what_a_cohort_cannot_give_is_refused(plain, robustness, message):
    with pytest.raises(InputError, match=message):
        plain[0].run("habitats", cohort=plain[1], robustness=robustness)


def test_too_few_second_readings_for_the_folds_are_refused(plain, tmp_path):
    X, clinical, outcome = simulate(60)
    cohort = write_cohort(tmp_path / "few", X, clinical, outcome, second_radiomics="second.csv")
    (X[:12] + 0.1).to_csv(cohort / "second.csv")
    with pytest.raises(InputError, match=r"12 patients .* needs 20"):
        plain[0].run("habitats", cohort=cohort, robustness={"min_icc": 0.75})
