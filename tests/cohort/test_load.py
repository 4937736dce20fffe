import json
import pickle

import pytest

from gliomics.cohort import load_cohort
from gliomics.cohort.check import check_cohort
from gliomics.core.errors import InputError
from gliomics.studies.data import select_patients
from gliomics.studies.features import FeatureSource
from gliomics.studies.habitats.settings import HabitatsSettings

IMAGES = {
    "preprocessed": True,
    "images": {"t1": {"file": "*/{patient}/{patient}_t1*.nii", "channel": 1, "spacing": [1, 2]}},
    "mask": {"file": "*/{patient}/{patient}_seg.nii", "habitats": {"core": [1, 4], "edema": 2}},
}


def scans(*patients):
    return {f"{site}/{name}/{name}_{part}.nii": name for site, name in patients for part in ("t1", "seg")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clincal: c.csv", "`clincal` is not a known key. Did you mean 'clinical'?"),
        ("clinical: {file: c.csv, shet: 1}", "Did you mean 'sheet'?"),
        ("diffusion: {fa: {file: '{patient}.nii', seris: 1}}", "Did you mean 'series'?"),
        ("clinical: c.csv\ncovariates: {label: {tpye: category}}", "Did you mean 'type'?"),
        ("mutations: [{file: m.maf, filters: {min_dept: 1}}]", "Did you mean 'min_depth'?"),
        ("clinical: a.csv\nclinical: b.csv", "line 2: the key 'clinical' is given twice"),
        ("format: 2\nnew_key: 1", "Upgrade gliomics"),
        ("clinical: c.csv\nendpoints: {os: {time: t, event: e}}", "`endpoints.os.unit` is required"),
        ("clinical: c.csv\nendpoints: {os: {time: t, unit: days}}", "name the `event` column"),
        ("clinical: {file: c.csv, encoding: ansii}", "not a text encoding"),
        ("images: {t1: '{patient}.nii'}", "`images` needs `preprocessed`"),
        ("images: {t1: t1.nii}", "the path needs {patient}"),
        ("images:\n  t1: {patient}_t1.nii", "put single quotes around"),
        ("", "holds no keys"),
        ("clinical: &a [*a]", "nested aliases"),
        (None, "`gliomics scan FOLDER` drafts one"),
    ],
)
def test_a_mistake_in_the_manifest_is_explained(errors, text, cause):
    assert cause in errors({"cohort.yml": text})


def test_values_in_the_manifest_stay_as_typed(folder):
    text = "clinical: .\\clinical.csv\nexclude: [007]\ncovariates:\n  gtr: {recode: {No: partial, Yes: total}}\nsite:\n"
    cohort = load_cohort(folder({"cohort.yml": text, "clinical.csv": "id,gtr\n007,No\n008,No\n009,Yes\n"}))
    assert cohort.clinical["gtr"].to_dict() == {"008": "partial", "009": "total"}


def test_every_problem_is_listed_at_once_without_the_machines_paths(folder, tmp_path):
    files = {"clinical.csv": "patient,age,gender,days,status\nA,old,m,-3,2\nB,4,f,5,1\n"}
    root = folder(files, radiomics=str(tmp_path / "lost.csv"), **IMAGES)
    with pytest.raises(InputError) as raised:
        load_cohort(root)
    for cause in ("7 problems", "'old'", "'sex': no such column", "negative", "event or not", "lost.csv", "for mask"):
        assert cause in str(raised.value)
    assert str(tmp_path) not in str(raised.value)
    report = json.loads(json.dumps(check_cohort(root).to_json()))
    assert report["sources"]["clinical"] == 2
    assert {"file": "clinical.csv", "column": "days", "patient": "A"}.items() <= report["problems"][3].items()


def test_check_counts_patients_with_both_clinical_and_imaging_data(folder):
    check = check_cohort(folder({"f.csv": "id,x\nA,1\nB,2\nZ,3\n"}, radiomics="f.csv"))
    assert check.ok
    assert check.to_json()["patients"] == 2
    assert check.overlaps.loc["radiomics"].to_dict() == {"clinical": 2, "os": 2, "radiomics": 3}
    everyone = check_cohort(folder()).endpoints
    assert everyone == {"os": {"patients": 3, "events": 2, "median_months": pytest.approx(300 / 30.4375)}}


def test_the_flow_starts_without_filtered_rows_that_have_no_imaging(folder):
    table = "patient,type,days,status\n" + "".join(
        f"{name},{'LGG' if name < 'E' else 'BRCA'},90,1\n" for name in "ABCDEFG"
    )
    keys = {"clinical": {"file": "clinical.csv", "where": {"type": "LGG"}}, "covariates": None, "exclude": ["D"]}
    cohort = load_cohort(folder({"clinical.csv": table, "f.csv": "id,x\nA,1\nB,2\nE,3\n"}, radiomics="f.csv", **keys))
    data = select_patients("habitats", cohort, FeatureSource().read(cohort, None), HabitatsSettings())
    assert data.flow["patients"].tolist()[:3] == [5, 3, 2]
    assert list(data.excluded["patient"]) == ["D", "E", "C"]


def test_scans_are_found_without_any_table(folder):
    files = scans(("HGG", "p_1"), ("LGG", "p_2")) | {"HGG/p_3/p_3_seg.nii": "", "HGG/p_1/._p_1_t1.nii": ""}
    root = folder(files, clinical=None, endpoints=None, covariates=None, **IMAGES)
    cohort = load_cohort(root)
    assert list(cohort.scans) == list(cohort.patients) == ["p_1", "p_2"]
    source = cohort.scans["p_2"].images["t1"]
    assert (source.path, source.channel, source.spacing) == (root / "LGG/p_2/p_2_t1.nii", 1, (1, 2))
    assert cohort.habitats == {"core": [1, 4], "edema": [2]}
    assert cohort.exclusions.to_numpy().tolist() == [["p_3", "imaging", "no file for t1"]]
    assert cohort.notes
    assert "p_3" not in " ".join(cohort.notes)


def test_most_patients_may_lack_a_file_only_if_the_manifest_leaves_them_out(folder, errors):
    files = scans(("HGG", "A")) | {f"HGG/{name}/{name}_t1.nii": "" for name in "BCZ"}
    assert "a file is missing for 3 patients" in errors(files, **IMAGES)
    clinical = {"file": "clinical.csv", "where": {"sex": "male"}}
    cohort = load_cohort(folder(files, clinical=clinical, exclude=["C", "Z"], **IMAGES))
    assert list(cohort.scans) == ["A"] and not [doubt for doubt in cohort.doubts if "file is missing" in doubt]


def test_a_pattern_that_matches_two_files_is_refused(errors):
    assert "'A/A_t1.nii', 'A/A_t1ce.nii'" in errors(scans(("HGG", "A")) | {"HGG/A/A_t1ce.nii": ""}, **IMAGES)


def test_a_file_serves_one_sequence(folder, errors):
    keys = IMAGES | {"images": {"t1": "*/*/{patient}_t1*.nii", "t1ce": "*/*/{patient}_t1ce.nii"}}
    files = scans(("HGG", "A")) | {"HGG/A/A_t1ce.nii": ""}
    assert load_cohort(folder(files, **keys)).scans["A"].images["t1"].path.name == "A_t1.nii"
    assert "t1 and t1ce match the same file for 'A'" in errors(files | {"HGG/A/A_t1.nii": None}, **keys)


def test_a_cohort_pickles_and_its_hashes_follow_its_files(folder):
    root = folder(scans(("HGG", "A")), **IMAGES)
    cohort = pickle.loads(pickle.dumps(load_cohort(root)))
    before = cohort.input_hashes()
    (root / "HGG/A/A_seg.nii").write_text("redrawn")
    after = load_cohort(root).input_hashes()
    assert {role: before[role] == after[role] for role in before} == {
        "manifest": True,
        "clinical.1": True,
        "images": False,
    }


def test_a_loaded_cohort_hashes_each_file_once(folder, monkeypatch):
    hashed = []
    monkeypatch.setattr("gliomics.cohort.hashes.file_hash", lambda path: hashed.append(path.name) or "0")
    cohort = load_cohort(folder(scans(("HGG", "A")), **IMAGES))
    assert cohort.input_hashes() == cohort.input_hashes()
    assert sorted(hashed) == ["A_seg.nii", "A_t1.nii", "clinical.csv", "cohort.yml"]
