import itertools

import numpy as np
import pytest

from gliomics.cohort import load_cohort

AGE_ONLY = {"endpoints": None, "covariates": ["age"]}


def ages(*lines):
    return {"clinical.csv": "\n".join(["patient,age", *lines])}


@pytest.mark.parametrize(
    ("clinical", "features", "patient"),
    [
        ("007", " 007 ", "007"),
        ("TCGA-02-0001", "TCGA.02.0001", "TCGA-02-0001"),
        ("TCGA_02_0001", "tcga-02-0001-01A-01R-1849-01", "TCGA-02-0001"),
        ("UPENN-GBM-00001", "UPENN-GBM-00001_11", "UPENN-GBM-00001"),
        ("=1+1<b>", "=1+1<b>", "=1+1<b>"),
    ],
)
def test_ids_are_text_and_match_across_files(folder, clinical, features, patient):
    cohort = load_cohort(
        folder(ages(f"{clinical},50") | {"f.csv": f"id,x\n{features},2"}, radiomics="f.csv", **AGE_ONLY)
    )
    assert list(cohort.clinical.index) == list(cohort.radiomics.index) == [patient]


def test_ids_that_lost_their_zeros_are_not_quietly_unmatched(errors):
    files = ages("007,50", "100,60") | {"f.csv": "id,x\n7,2\n100,3"}
    assert "'7' against '007'" in errors(files, radiomics="f.csv", **AGE_ONLY)


def test_files_without_a_common_patient_show_ids_of_both(errors):
    message = errors({"f.csv": "id,x\nscan_A,2\n"}, radiomics="f.csv")
    assert "It has 'scan_A'; the clinical table has 'A', 'B', 'C'" in message
    assert not errors({"f.csv": "id,x\nscan_A,2\n"}, radiomics={"file": "f.csv", "id_pattern": "scan_(.+)"})


def test_the_primary_tumours_first_vial_is_used_in_any_row_order(folder):
    lines = ["TCGA-02-0001-01A,1", "TCGA-02-0001-01B,2", "TCGA-02-0001-02A,3", "TCGA-02-0002-11A,4"]
    for order in list(itertools.permutations(lines))[::5]:
        cohort = load_cohort(folder(ages(*order), **AGE_ONLY))
        assert cohort.clinical["age"].to_dict() == {"TCGA-02-0001": 1}
        reasons = ["a further sample of the same patient", "not the primary tumour", "normal tissue"]
        assert cohort.exclusions["reason"].tolist() == reasons


def test_the_baseline_scan_is_used(folder, errors):
    cohort = load_cohort(
        folder(ages("BraTS-GLI-00002-001,51", "BraTS-GLI-00002-000,50", "UPENN-GBM-00001_21,9"), **AGE_ONLY)
    )
    assert cohort.clinical["age"].to_dict() == {"BraTS-GLI-00002": 50}
    visits = {"f.csv": "id,scanned,x\nA,2021-01-05,2\nA,2020-11-30,1\nB,2022-01-01,3\n"}
    cohort = load_cohort(folder(visits, radiomics={"file": "f.csv", "earliest": "scanned"}))
    assert cohort.radiomics.to_dict() == {"x": {"A": 1, "B": 3}}
    visits = {"f.csv": "id,scanned,x\nA,01/02/2021,2\nA,02/01/2021,1\n"}
    assert "dates such as 2020-12-31" in errors(visits, radiomics={"file": "f.csv", "earliest": "scanned"})


def test_a_repeated_patient_must_agree(folder, errors):
    assert len(load_cohort(folder(ages("A,50", "B,60", "A,50"), **AGE_ONLY)).clinical) == 2
    assert "column 'age': repeated rows disagree for 1 patient: 'A'" in errors(ages("A,50", "B,60", "A,51"), **AGE_ONLY)


def test_several_tables_join_and_a_filter_bars_a_patient_from_all(folder, errors):
    files = {"more.csv": "case,type,kps\nA,GBM,80\nB,LGG,90\nD,GBM,70\n", "f.csv": "id,x\nA,1\nB,2\n"}
    tables = ["clinical.csv", {"file": "more.csv", "where": {"type": "gbm"}}]
    cohort = load_cohort(folder(files, clinical=tables, covariates=["age", "kps"], radiomics="f.csv"))
    assert list(cohort.patients) == ["A", "C", "D"]
    np.testing.assert_array_equal(cohort.clinical, [[61.5, 80], [70.25, np.nan], [np.nan, 70]])
    assert list(cohort.radiomics.index) == ["A"]
    assert ["B", "clinical", "type is not gbm"] in cohort.exclusions.to_numpy().tolist()
    files = {"more.csv": "case,age\nA,61.50\nB,49\n"}
    assert "disagrees with clinical.csv: '49' for 1 patient ('B')" in errors(
        files, clinical=["clinical.csv", "more.csv"]
    )


def test_covariates_are_renamed_recoded_and_typed(folder):
    files = {"clinical.csv": "patient,G,M,R,centre\nA,2,pos,None,1\nB,3,Indeterminate,GTR,2\nC,3.0,neg,GTR,2\n"}
    covariates = {
        "grade": {"column": "G", "type": "category"},
        "mgmt": {"column": "M", "missing": "indeterminate", "recode": {"pos": 1, "neg": 0}},
        "resection": "R",
    }
    cohort = load_cohort(folder(files, endpoints=None, covariates=covariates, site="centre"))
    assert cohort.clinical["grade"].tolist() == ["2", "3", "3"]
    np.testing.assert_array_equal(cohort.clinical["mgmt"], [1, np.nan, 0])
    assert list(cohort.clinical["resection"].cat.categories) == ["GTR", "None"]
    assert cohort.site.tolist() == ["1", "2", "2"]


def test_what_is_no_covariate_is_refused(errors, forty):
    assert "is part of an outcome" in errors(covariates=["status"])
    assert "holds dates" in errors(ages("A,2020-01-03", "B,2021-11-30"), **AGE_ONLY)
    forty.loc["P07", "age"] = -999
    assert "code for missing: '-999' for 1 patient ('P07')" in errors({"clinical.csv": forty.to_csv()})
    assert not errors({"clinical.csv": forty.to_csv()}, covariates={"age": {"missing": -999}})


@pytest.mark.parametrize(
    "keys",
    [
        {"covariates": ["OS days"]},
        {"scores": {"os.days": {"higher": "better"}}},
        {"label": {"column": "os status", "positive": 1}},
        {"volume": "os_days"},
    ],
)
def test_an_outcome_is_no_predictor_however_it_is_spelled(errors, keys):
    files = {"clinical.csv": "patient,age,sex,os_days,os_status\nA,61,m,300,1\nB,48,f,1250,0\n"}
    endpoints = {"os": {"time": "os_days", "event": "os_status", "unit": "days"}}
    assert "is part of an outcome" in errors(files, endpoints=endpoints, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"covariates": ["age", "months"]},
        {"covariates": ["vital"]},
        {"volume": "months"},
        {"scores": {"months": {"higher": "better"}}},
    ],
)
def test_a_copy_of_the_outcome_under_another_name_is_no_predictor(errors, forty, keys):
    forty = forty.assign(months=(forty["days"] / 30.4).round(1), vital=forty["status"].map({0: "alive", 1: "dead"}))
    files = {"clinical.csv": forty.to_csv()}
    assert not errors(files)
    assert f"would give the answer away. Take it out of `{next(iter(keys))}`" in errors(files, **keys)


def test_the_categories_are_listed_so_that_one_meaning_unknown_shows(folder, forty):
    forty["idh"] = ["wildtype"] * 30 + ["NOS/NEC"] * 7 + ["mutated"] * 3
    notes = load_cohort(folder({"clinical.csv": forty.to_csv()}, covariates=["idh"])).notes
    assert "wildtype (30), NOS/NEC (7) and mutated (3)" in " ".join(notes)
