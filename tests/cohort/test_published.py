"""The public tables load as published. The expected counts are those that their sources state."""

import numpy as np
import pandas as pd
import pytest

from gliomics.cohort import load_cohort
from gliomics.cohort.check import check_cohort

NO_CLINICAL = {"clinical": None, "endpoints": None, "covariates": None}
WITH_FEATURES = {
    "upenn": (599, 574, {"radiomics": 599}),
    "tcga_gbm": (101, 89, {"expression": 69, "copy_number": 97, "mirna": 61, "mutations": 57}),
    "tcga_lgg": (65, 17, {"expression": 61, "copy_number": 64, "mirna": 65, "mutations": 63}),
    "tcga_glioma": (166, 106, {"expression": 77, "mutations": 120}),
    "tcga_gbm_ibag": (101, 89, {"expression": 16, "copy_number": 16, "methylation": 16, "mirna": 36}),
}


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_examples(example_cohort, name):
    patients, deaths, shared = WITH_FEATURES[name]
    check = check_cohort(example_cohort(name))
    assert check.ok, check.problems
    assert (check.endpoints["os"]["patients"], check.endpoints["os"]["events"]) == (patients, deaths)
    assert shared.items() <= check.overlaps["radiomics"].to_dict().items()


def test_slices(example_cohort):
    cohort = load_cohort(example_cohort("tcga_lgg_slices"))
    assert len(cohort.outcomes["os"].loc[list(cohort.scans)]) == 110
    assert len(cohort.patients) == 526 and cohort.set_aside.empty
    assert cohort.scans["TCGA-HT-8105"].images["flair"].path.name == "TCGA_HT_8105_19980826_21.tif"


def test_upenn_agrees_with_rs_reading(example_cohort, shared):
    cohort = load_cohort(example_cohort("upenn"))
    expected = pd.read_csv(shared / "reference/cox/input.csv", index_col=0)
    outcome = cohort.outcomes["os"].loc[expected.index]
    np.testing.assert_allclose(outcome["time"] * 30.4375, expected["time"])
    np.testing.assert_array_equal(outcome["event"], expected["event"])
    np.testing.assert_array_equal(cohort.clinical.loc[expected.index, "mgmt"].isna(), expected["mgmt"].isna())
    assert cohort.radiomics.shape == (599, 1728)


@pytest.mark.parametrize(("kind", "tables", "patients"), [("automaticsegm", 33, 457), ("segm", 12, 228)])
def test_every_upenn_feature_table(folder, shared, kind, tables, patients):
    paths = sorted((shared / "data/tables/upenn_gbm/captk").glob(f"*_CaPTk_{kind}_*"))
    features = load_cohort(folder(radiomics=list(map(str, paths)), **NO_CLINICAL)).radiomics
    assert features.shape == (patients, 144 * tables)
    expected = pd.read_csv(paths[-1], index_col=0, float_precision="round_trip").loc[features.index + "_11"]
    np.testing.assert_array_equal(features[expected.columns], expected.replace([np.inf, -np.inf], np.nan))


@pytest.mark.parametrize(("study", "patients", "deaths"), [("gbm", 548, 411), ("lgg", 459, 73)])
def test_tcgas_own_clinical_files(folder, shared, study, patients, deaths):
    path = shared / f"data/tables/tcga_{study}/nationwidechildrens.org_clinical_patient_{study}.txt"
    columns = {"time": "death_days_to", "censored_time": "last_contact_days_to", "event": "vital_status"}
    keys = {"endpoints": {"os": columns | {"unit": "days"}}, "covariates": ["karnofsky_score"]}
    check = check_cohort(folder(clinical={"file": str(path), "id": "bcr_patient_barcode"}, **keys))
    assert (len(check.patients), check.endpoints["os"]["events"]) == (patients, deaths)
    assert ["negative time" in problem.message for problem in check.problems] == ([True] if study == "lgg" else [])


def test_times_without_an_event_column(folder, shared):
    endpoints = {"os": {"time": "V1", "unit": "days", "all_events": True}}
    path = shared / "data/tables/tcga_gbm_ibag/survivaltimes.csv"
    assert (
        load_cohort(folder(clinical=str(path), endpoints=endpoints, covariates=None)).outcomes["os"]["event"].sum()
        == 163
    )


@pytest.mark.parametrize(
    ("name", "shape", "warning"),
    [("TCGA_unified_CORE_ClaNC840.txt.gz", (173, 840), None), ("rnaseq_ngchm.csv.gz", (154, 3540), "1,903 of 3,540")],
)
def test_expression_without_options(folder, shared, name, shape, warning):
    # 1,903 is the sum of pandas' `duplicated` over the file's rows; with their originals, 2,540 genes are affected.
    cohort = load_cohort(folder(expression=str(shared / "data/tables/tcga_gbm" / name), **NO_CLINICAL))
    assert cohort.expression.shape == shape
    problems = " ".join(map(str, cohort.findings_of("expression").problems))
    assert warning in problems if warning else not problems


def test_gene_set_collections(folder, shared):
    paths = (shared / "data/tables/gene_sets").glob("*.gmt*")
    assert len(load_cohort(folder(gene_sets=list(map(str, paths)))).gene_sets) == 1499 + 221 + 4436 + 50
