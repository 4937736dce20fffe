"""What every study shares: the verdict, the external cohort and the frozen model. Shown on `habitats`."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from gliomics.cli import main
from tests.table_cohorts import PLANTED, simulate, write_cohort
from tests.workspace import Workspace

EXTERNAL = simulate(100, seed=1, prefix="E")


def run(folder, tables, **params):
    workspace = Workspace(folder / "workspace")
    workspace.run("habitats", cohort=write_cohort(folder / "site_a", *tables), profile="quick", **params)
    return workspace.output("site_a", "habitats"), workspace.results("site_a", "habitats")


def predict(model, cohort, out):
    result = CliRunner().invoke(main, ["predict", str(model), str(cohort), "--out", str(out)])
    return pd.read_csv(out, index_col=0) if result.exit_code == 0 else result.output


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    X, clinical, outcome = simulate(160)
    clinical.loc[clinical.index[:20], "age"] = np.nan
    return run(folder, (X.iloc[3:], clinical, outcome), external=write_cohort(folder / "site_b", *EXTERNAL))


def test_a_planted_signal_is_found_held_out_and_externally(trained):
    output, results = trained
    assert results["patients"] == 157
    assert {row["feature"] for row in results["tables"]["coefficients"][:2]} == set(PLANTED)
    assert results["c_index"]["held_out_ci"][0] > 0.6
    assert results["c_index"]["external"] == pytest.approx(results["c_index"]["held_out"], abs=0.07)
    assert results["answer"][0].startswith("The score predicts overall survival")
    assert results["answer"][1].startswith("It adds to the clinical model (age and sex)")
    assert pd.read_csv(output / "excluded.csv")["patient"].tolist() == ["P000", "P001", "P002"]


def test_the_report_stands_alone_and_only_local_tables_name_patients(trained):
    output, _ = trained
    page = (output / "report.html").read_text()
    assert "://" not in page
    assert ">P010<" not in page
    assert not any("P010" in (output / name).read_text() for name in ("model.json", "results.json"))
    assert {"lasso_path.svg", "risk_groups.svg", "hazard_ratios.svg"} <= {
        f.name for f in (output / "figures").iterdir()
    }


def test_predict_gives_the_external_numbers_alone_or_in_a_batch_and_without_outcomes(trained, tmp_path):
    output, _ = trained
    expected = pd.read_csv(output / "external_predictions.csv", index_col=0)
    batch = predict(output / "model.json", write_cohort(tmp_path / "all", *EXTERNAL), tmp_path / "all.csv")
    pd.testing.assert_frame_equal(batch, expected[batch.columns])
    bare = write_cohort(
        tmp_path / "one", *(table[7:8] for table in EXTERNAL), clinical=None, endpoints=None, covariates=None
    )
    alone = predict(output / "model.json", bare, tmp_path / "one.csv")
    columns = ["risk_score", "risk_group", "survival_12_months"]
    pd.testing.assert_frame_equal(alone[columns], expected[columns][7:8])


def test_a_patient_without_features_gets_a_reason_and_no_score(trained, tmp_path):
    X, clinical, outcome = EXTERNAL
    cohort = write_cohort(tmp_path / "new", X.mask(pd.Series(X.index == "E003", X.index), axis=0), clinical, outcome)
    row = predict(trained[0], cohort, tmp_path / "out.csv").loc["E003"]
    assert np.isnan(row["risk_score"])
    assert "features are missing" in row["note"]


@pytest.mark.parametrize("follow_up", ["blank", "absent"])
def test_the_training_manifest_will_do_for_a_patient_without_follow_up(trained, tmp_path, follow_up):
    cohort = write_cohort(tmp_path / "new", *(table.iloc[:1] for table in EXTERNAL))
    known = predict(trained[0] / "model.json", cohort, tmp_path / "known.csv")
    ends = yaml.safe_load((cohort / "cohort.yml").read_text())["endpoints"]["os"]
    clinical = pd.read_csv(cohort / "clinical.csv")
    bare = clinical.drop(columns=[ends["time"], ends["event"]])
    (bare.reindex(columns=clinical.columns) if follow_up == "blank" else bare).to_csv(
        cohort / "clinical.csv", index=False
    )
    pd.testing.assert_frame_equal(predict(trained[0] / "model.json", cohort, tmp_path / "new.csv"), known)


def test_predict_explains_what_it_cannot_do(trained, tmp_path):
    model, out = trained[0] / "model.json", tmp_path / "out.csv"
    X, clinical, outcome = EXTERNAL
    cohort = write_cohort(tmp_path / "new", X.drop(columns="texture_1"), clinical, outcome)
    assert "texture_1" in predict(model, cohort, out)
    assert "not an earlier file of predictions" in predict(model, cohort, cohort / "clinical.csv")
    assert "not a whole gliomics model" in predict(trained[0] / "results.json", cohort, out)
    (tmp_path / "later.json").write_text(json.dumps(json.loads(model.read_text()) | {"format": 99}))
    assert "upgrade gliomics" in predict(tmp_path / "later.json", cohort, out)
    assert not out.exists()


def test_an_unseen_category_is_named_and_the_score_still_stands(tmp_path):
    X, clinical, outcome = EXTERNAL
    external = write_cohort(tmp_path / "site_b", X, clinical.assign(sex=["X", "F"] * 50), outcome)
    output, results = run(tmp_path, simulate(100), external=external)
    assert results["c_index"]["external"] > 0.6
    assert "which training never saw" in (output / "report.html").read_text()


def test_noise_is_reported_as_predicting_nothing(tmp_path):
    _, results = run(tmp_path, simulate(150, effect=0, features=200))
    low, high = results["c_index"]["held_out_ci"]
    assert low <= 0.5 <= high
    assert results["answer"][0].startswith("The score predicts nothing")
    assert not any(sentence.startswith("It adds") for sentence in results["answer"])


def test_too_few_events_give_a_plain_statement_and_no_model(tmp_path):
    X, clinical, outcome = simulate(30)
    output, results = run(tmp_path, (X, clinical, outcome.assign(event=[1] * 6 + [0] * 24)))
    assert "too few events" in results["answer"][0]
    assert results["c_index"]["held_out"] is None
    assert not (output / "model.json").exists()
    assert (output / "features.csv").exists()
