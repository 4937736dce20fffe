import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import yaml
from filelock import FileLock
from mlflow import MlflowClient

from gliomics.core.chain import STAGES
from gliomics.core.errors import InputError
from gliomics.project.parameters import Parameters
from gliomics.studies.registry import STUDIES
from tests.table_cohorts import simulate, write_cohort
from tests.workspace import Workspace

QUICK = {"cohort": "site_a", "profile": "quick"}


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    write_cohort(workspace.folder / "data/01_raw/site_a", *simulate(80, features=6))
    return workspace


def kedro(workspace, *arguments):
    command = [Path(sys.executable).with_name("kedro"), *arguments]
    return subprocess.run(command, cwd=workspace.folder, capture_output=True, text=True, check=False)


def test_conf_states_every_default():
    stated = {}
    for path in (Path(__file__).parents[2] / "conf/base").glob("parameters*.yml"):
        stated |= yaml.safe_load(path.read_text())
    assert stated == Parameters().model_dump(mode="json")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"cohrot": "site_a"}, "cohrot: no such setting. Did you mean cohort"),
        ({"habitats": {"validation": {"repeat": 2}}}, "Did you mean habitats.validation.repeats"),
        ({"endpoint": "pfs"}, "habitats.endpoint"),
        ({"profile": "fast"}, "profile: Input should be 'full' or 'quick'"),
        ({"cohort": "nowhere"}, r"no cohort.yml.*\['site_a'\]"),
        ({"habitats": {"endpoint": "pfs"}}, "habitats cannot run on site_a: it has no endpoint 'pfs'"),
        ({"external": "site_a"}, "80 patient.s. are in both"),
    ],
)
def test_a_mistake_is_refused_before_any_work(workspace, params, message):
    with pytest.raises(InputError, match=message):
        workspace.run("habitats", **QUICK | params)
    assert not list(workspace.folder.rglob("*.pickle"))


def test_the_command_line_runs_a_cohort_named_like_a_number_and_explains_a_mistake(workspace):
    (workspace.folder / "data/01_raw/site_a").rename(workspace.folder / "data/01_raw/007")
    done = kedro(workspace, "run", "--pipeline", "habitats", "--params", "cohort=007,profile=quick,workers=1")
    assert done.returncode == 0, done.stderr
    assert str(workspace.output("007", "habitats") / "report.html") in done.stdout
    refused = kedro(workspace, "run", "--params", "sed=1")
    assert refused.returncode == 2
    assert "Did you mean seed?" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_fault_in_a_cohort_or_of_the_disk_reads_as_itself(workspace, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("gliomics.project.datasets.atomic_path", full)
    with pytest.raises(InputError, match=r"^habitats: .*No space left on device$"):
        workspace.run("habitats", **QUICK)
    (workspace.folder / "data/01_raw/site_a/cohort.yml").write_text("clincal: clinical.csv")
    with pytest.raises(InputError, match="clincal"):
        workspace.run("habitats", **QUICK)


def test_stages_run_one_at_a_time_give_the_same_results_and_never_mix_in_stale_ones(workspace):
    with pytest.raises(InputError, match="--pipelines imaging,genomics,radiogenomics --namespaces habitats"):
        workspace.run("survival", ["habitats"], **QUICK)
    for stage in STAGES:
        workspace.run(stage, ["habitats"], **QUICK)
    staged = workspace.results("site_a", "habitats")
    workspace.run("habitats", **QUICK)
    assert workspace.results("site_a", "habitats") == staged

    with pytest.raises(InputError, match="no results of the stage 'imaging'"):
        workspace.run("validation", ["habitats"], **QUICK, seed=1)
    write_cohort(workspace.folder / "data/01_raw/site_a", *simulate(80, features=6, seed=1))
    with pytest.raises(InputError, match="--pipelines imaging,genomics,radiogenomics,survival --namespaces habitats"):
        workspace.run("validation", ["habitats"], **QUICK)


def test_two_folders_with_one_name_keep_their_own_results(workspace, tmp_path):
    other = write_cohort(tmp_path / "elsewhere/site_a", *simulate(60, features=6))
    workspace.run("habitats", **QUICK)
    workspace.run("habitats", **QUICK | {"cohort": other})
    names = sorted(path.name for path in (workspace.folder / "data/08_reporting").glob("site_a*"))
    assert [workspace.results(name, "habitats")["patients"] for name in names] == [80, 60]


def test_a_second_run_at_the_same_time_is_refused(workspace):
    folder = workspace.output("site_a", "habitats")
    folder.parent.mkdir(parents=True)
    with FileLock(folder.with_name(".habitats.lock")), pytest.raises(InputError, match="in progress"):
        workspace.run("habitats", **QUICK)


def test_one_studys_failure_does_not_cost_the_others(workspace, monkeypatch):
    def broken(data, cohort):
        raise ZeroDivisionError

    first, second = "habitats", "multiomic_os"
    monkeypatch.setitem(STUDIES, first, replace(STUDIES[first], steps=broken))
    with pytest.raises(RuntimeError, match=f"{first} failed"):
        workspace.run(f"{first},{second}", **QUICK)
    assert workspace.results("site_a", second)["patients"] == 80


def test_mlflow_gets_settings_metrics_hashes_and_the_report_but_no_patient_or_path(workspace):
    for seed in (0, 1):
        workspace.run("habitats", **QUICK, seed=seed)
    client = MlflowClient(f"sqlite:///{workspace.folder / 'mlflow.db'}")
    latest, earlier = client.search_runs([client.get_experiment_by_name("habitats").experiment_id])
    results = workspace.results("site_a", "habitats")
    assert (earlier.data.params["seed"], latest.data.params["seed"]) == ("0", "1")
    assert latest.data.params["settings.lasso.folds"] == "10"
    assert latest.data.metrics["held_out_c_index"] == results["c_index"]["held_out"]
    assert results["input_hashes"]["cohort"]["manifest"] in str(latest.data.params)
    artifacts = list((workspace.folder / "mlruns" / latest.info.run_id).rglob("*.*"))
    assert {path.name for path in artifacts} == {"report.html", "results.json"}
    shared = " ".join([str(latest.data), *(path.read_text() for path in artifacts)])
    patients = pd.read_csv(workspace.output("site_a", "habitats") / "folds.csv")["patient"]
    assert not any(f'"{patient}"' in shared or f">{patient}<" in shared for patient in patients)
    assert str(workspace.folder) not in shared


def test_a_tracking_failure_costs_no_results(workspace):
    (workspace.folder / "mlflow.db").write_text("not a database")
    workspace.run("habitats", **QUICK)
    assert workspace.results("site_a", "habitats")["patients"] == 80


def test_mlflow_sends_no_usage_data_even_when_started_on_its_own():
    code = "import mlflow; from mlflow.telemetry import get_telemetry_client; print(get_telemetry_client())"
    assert subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True).stdout == "None\n"
