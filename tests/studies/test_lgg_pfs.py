import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from gliomics.cohort import load_cohort
from gliomics.studies.model_file import FrozenModel
from tests.table_cohorts import simulate, write_cohort
from tests.workspace import Workspace

ON_OS = {"endpoint": "os"}


def run(folder, cohort, **settings):
    workspace = Workspace(folder / "workspace")
    workspace.run("lgg_pfs", cohort=cohort, profile="quick", lgg_pfs=settings)
    return workspace.output(cohort.name, "lgg_pfs"), workspace.results(cohort.name, "lgg_pfs")


@pytest.mark.skipif(not shutil.which("node"), reason="running the calculator's script needs Node.js")
def test_the_calculator_gives_the_models_numbers_with_gaps_and_strata(tmp_path):
    X, clinical, outcome = simulate(200, features=6)
    rng = np.random.default_rng(0)
    grade, site = rng.choice(["II", "III", "IV"], 200), rng.choice(["north", "south"], 200)
    outcome["time"] /= pd.Series(grade, X.index).map({"II": 0.6, "III": 1, "IV": 2.5})
    clinical = clinical.assign(grade=grade, site=site).mask(rng.random((200, 4)) < [0.1, 0, 0.1, 0])
    cohort = write_cohort(tmp_path / "site_a", X, clinical, outcome, covariates=["age", "sex", "grade"], strata="site")
    output, results = run(tmp_path, cohort, **ON_OS)
    expected = FrozenModel.load(output).score(load_cohort(cohort)).table

    chart = results["nomogram"]
    inputs = clinical.assign(**{"radiomic risk score": expected["risk_score"]})
    assert {"age", "grade", "radiomic risk score"} <= {variable["name"] for variable in chart["variables"]}
    assert "purely clinical" not in " ".join(results["answer"])
    entered = pd.DataFrame(
        {
            v["name"]: inputs[v["name"]].astype(object).map({level: i for i, level in enumerate(v["levels"])})
            if v["levels"]
            else inputs[v["name"]]
            for v in chart["variables"]
        }
    ).assign(stratum=inputs["site"].map(chart["strata"].index))
    script = re.search(r"<script>(.*?const nomogram = .*?;)\n", (output / "report.html").read_text(), re.DOTALL)[1]
    script += f"console.log(JSON.stringify({entered.to_json(orient='values', double_precision=15)}"
    script += ".map(row => predictSurvival(nomogram, row, row.at(-1)).survival)))"
    calculated = json.loads(subprocess.run(["node"], input=script, text=True, capture_output=True, check=True).stdout)
    np.testing.assert_allclose(calculated, expected.filter(like="nomogram: survival"), atol=1e-9)


def test_an_external_cohort_needs_only_the_nomograms_own_covariates(tmp_path):
    X, clinical, outcome = simulate(240, features=4)
    outcome["time"] = outcome["time"] // 3 * 3  # ties, and events at time 0
    outcome["time"] //= np.where(clinical["age"] > 60, 2, 1)
    cohort = write_cohort(tmp_path / "site_a", X[:160], clinical[:160], outcome[:160])
    external = write_cohort(tmp_path / "site_b", X[160:], clinical[160:].drop(columns="sex"), outcome[160:])
    workspace = Workspace(tmp_path / "workspace")
    workspace.run("lgg_pfs", cohort=cohort, external=external, profile="quick", lgg_pfs=ON_OS)
    accuracy = workspace.results("site_a", "lgg_pfs")["tables"]["nomogram_accuracy"]
    assert ("external", "nomogram") in [(row["patients"], row["model"]) for row in accuracy]
    scored = FrozenModel.load(workspace.output("site_a", "lgg_pfs")).score(load_cohort(external))
    assert scored.table["nomogram: survival_12_months"].between(0, 1).all()
    assert "clinical and clinical + score" in scored.notes[0]


def test_a_screen_of_noise_flatters_the_apparent_figure_and_not_the_held_out_one(tmp_path):
    _, results = run(tmp_path, write_cohort(tmp_path / "noise", *simulate(80, 0, features=400)), **ON_OS)
    assert results["c_index"]["apparent"] > 0.7
    assert results["c_index"]["held_out_ci"][0] < 0.5 < results["c_index"]["held_out_ci"][1]
    assert results["answer"][0].startswith("The score predicts nothing")
    assert "expression" in results["not_run"]["score_biology"]


def test_the_answer_says_when_the_nomogram_has_no_score(tmp_path):
    X, clinical, outcome = simulate(120, 0, features=4)
    outcome["time"] /= np.where(clinical["age"] > 60, 4, 1)
    _, results = run(tmp_path, write_cohort(tmp_path / "noise", X, clinical, outcome), **ON_OS)
    assert "radiomic risk score" not in [variable["name"] for variable in results["nomogram"]["variables"]]
    assert "The final nomogram is purely clinical" in " ".join(results["answer"])


def test_the_real_cohorts_few_events_are_made_plain(tmp_path, example_cohort):
    _, results = run(tmp_path, example_cohort("tcga_lgg"))
    assert (results["patients"], results["events"]) == (65, 31)
    assert any("only 31 events" in caution for caution in results["cautions"])
    assert results["feature_genes"]["tests"] > 500_000
    # This cohort's cross-fitted score runs backwards, which must not earn it a reversed axis.
    assert "radiomic risk score" not in [variable["name"] for variable in results["nomogram"]["variables"]]


def test_real_slices_run_from_flair_without_brain_normalisation(tmp_path, example_cohort):
    features = {"preset": "lgg_pfs", "standardize": "foreground"}
    output, results = run(tmp_path, example_cohort("tcga_lgg_slices"), features=features)
    assert results["patients"] >= 108
    assert pd.read_csv(output / "features.csv", index_col=0).columns.str.startswith("flair_").any()
