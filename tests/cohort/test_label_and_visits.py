import pytest

from gliomics.cohort import load_cohort
from gliomics.core.errors import InputError

CLINICAL = (
    "patient,months,dead,call,call_days\nA,20,1,PsP,91.3125\nB,9,1,TTP,60\nC,30,0, psp ,\nD,5,1,,\nE,8,1,PsP,70\n"
)
START = "clinical: {file: clinical.csv, id: patient}\nendpoints: {os: {time: months, event: dead, unit: months}}\n"


def cohort_with(folder, lines, files=()):
    (folder / "clinical.csv").write_text(CLINICAL)
    (folder / "cohort.yml").write_text(START + lines)
    for name in files:
        (folder / name).write_text(name)
    return load_cohort(folder)


def test_a_label_is_read_however_it_is_typed(tmp_path):
    label = cohort_with(tmp_path, "label: {column: call, positive: PSP, time: call_days, unit: days}").label
    assert label.classes == ("TTP", "PsP")
    assert label.values.to_dict() == {"A": 1, "B": 0, "C": 1, "E": 1}
    assert label.landmark["A"] == 3
    assert label.landmark.isna().sum() == 1


@pytest.mark.parametrize(("time", "months"), [("time: 0", 0), ("time: 0.5, unit: years", 6)])
def test_one_landmark_for_everyone(tmp_path, time, months):
    assert set(cohort_with(tmp_path, f"label: {{column: call, positive: PsP, {time}}}").label.landmark) == {months}


def test_every_matching_scan_is_a_visit_and_gradients_are_hashed(tmp_path):
    files = ["A_dwi1.nii.gz", "A_dwi2.nii.gz", "A_dwi1.bval", "A_dwi1.json", "B_dwi1.nii", "E_dwi1.nii", "atlas.nii"]
    cohort = cohort_with(tmp_path, "diffusion: {dwi: '{patient}_dwi*', template: atlas.nii}\nexclude: [E]", files)
    assert {patient: len(paths) for patient, paths in cohort.visits.items()} == {"A": 2, "B": 1}
    before = cohort.input_hashes()
    (tmp_path / "A_dwi1.bval").write_text("0 1000")
    assert load_cohort(tmp_path).input_hashes()["diffusion"] != before["diffusion"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("label: {column: call, positive: yes}", r"`positive` is 'yes', but the classes are \['PsP', 'TTP'\]"),
        ("label: {column: call_days, positive: 60}", "needs two classes"),
        ("label: {column: dead, positive: 1}", "part of an outcome"),
        ("label: {column: call, positive: PsP, time: call_days}", "`time` needs `unit`"),
        ("label: {column: cal, positive: PsP}", "no such column"),
        ("diffusion: {fa: '{patient}.nii'}", "name an FA `template`"),
        ("diffusion: {registered: true}", "either `dwi`"),
        ("diffusion: {fa: '{patient}.nii', registered: true}", "no file matches"),
        ("diffusion: {fa: '{patient}.nii', template: atlas.nii}", r"atlas\.nii"),
    ],
)
def test_mistakes_are_named(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        cohort_with(tmp_path, lines)
