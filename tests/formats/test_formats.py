"""Every release must open the models and manifests of every earlier format, and predict the same."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from gliomics.cohort import load_cohort
from gliomics.project.prediction import predict_to_file
from gliomics.studies.model_file import FORMAT, FrozenModel
from gliomics.studies.registry import STUDIES

MODELS = sorted(Path(__file__).parent.glob("format_*/*.json"))


def test_every_format_has_samples_and_the_current_one_has_every_study():
    assert {path.parent.name for path in MODELS} == {f"format_{number}" for number in range(1, FORMAT + 1)}
    assert {FrozenModel.load(path).study for path in MODELS if path.parent.name == f"format_{FORMAT}"} == set(STUDIES)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_as_it_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"), index_col=0).drop(columns="note").dropna(axis=1, how="all")
    table = FrozenModel.load(path).score(load_cohort(path.with_name(path.name.split(".")[0]))).table
    assert expected["risk_score"].notna().all()
    pd.testing.assert_frame_equal(table[expected.columns].infer_objects(), expected, check_dtype=False, rtol=1e-6)


def test_a_model_on_harmonised_features_is_passed_over_when_a_covariate_is_unusable(tmp_path):
    samples = Path(__file__).parent / "format_1"
    cohort = shutil.copytree(samples / "tables", tmp_path / "tables")
    pd.read_csv(cohort / "clinical.csv").assign(age="old").to_csv(cohort / "clinical.csv", index=False)
    scored = FrozenModel.load(samples / "tables.multiomic_os.json").score(load_cohort(cohort))
    assert scored.table["risk_score"].notna().all()
    assert "joint model" in scored.notes[0]


def test_one_patient_is_scored_beside_a_maf_of_other_patients(tmp_path):
    samples = Path(__file__).parent / "format_1"
    cohort = shutil.copytree(samples / "tables", tmp_path / "tables")
    expected = pd.read_csv(samples / "tables.multiomic_os.csv", index_col=0)["risk_score"]
    patient, *others = expected.index
    (cohort / "m.maf").write_text("Hugo_Symbol\tTumor_Sample_Barcode\nIDH1\telsewhere\n")
    manifest = yaml.safe_load((cohort / "cohort.yml").read_text())
    (cohort / "cohort.yml").write_text(
        yaml.safe_dump(manifest | {"mutations": "m.maf", "exclude": others, "split": None, "label": None})
    )
    told = predict_to_file(samples / "tables.multiomic_os.json", cohort, tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv", index_col=0)["risk_score"]
    assert scores.to_dict() == {patient: pytest.approx(expected[patient])}
    assert "m.maf: shares no patient with the cohort" in " ".join(told)
