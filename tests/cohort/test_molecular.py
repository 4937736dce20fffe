import numpy as np
import pandas as pd
import pytest

from gliomics.cohort import load_cohort
from gliomics.cohort.genes import symbol
from gliomics.cohort.platforms import match_probes
from gliomics.core.errors import InputError

LAYOUTS = {
    "genes in rows": "gene A B C|EGFR 1.5 2 3|NA 4 5 6",
    "genes in columns": "patient EGFR NA|C 3 6|A 1.5 4|B 2 5",
    "with clinical columns": "patient age sex EGFR NA|A 61 m 1.5 4|B 48 f 2 5|C 70 m 3 6",
    "R's write.table": "A B C|EGFR 1.5 2 3|NA 4 5 6",
    "genes last": "A B C gene|1.5 2 3 EGFR|4 5 6 NA",
    "row numbers": " name A B C|0 EGFR 1.5 2 3|1 NA 4 5 6",
    "GCT 1.2": "#1.2|2 3|Name Description A B C|EGFR na 1.5 2 3|NA na 4 5 6",
    "GCT 1.3": "#1.3|2 3 1 1|id band A B C|purity na 0.5 0.6 0.7|EGFR 7 1.5 2 3|NA 9 4 5 6",
    "GCT with Ensembl ids": "#1.2|2 3|Name Description A B C|ENSG01.2 EGFR 1.5 2 3|ENSG02.1 NA 4 5 6",
    "cBioPortal": "Hugo_Symbol Entrez_Gene_Id A B C|EGFR 1956 1.5 2 3|NA 7 4 5 6| 99 1 1 1",
    "a line of classes": "gene A B C|class x y y|EGFR 1.5 2 3|NA 4 5 6",
    "repeats and totals": "gene A B C|EGFR 1.25 2 3|NA 4 5 6|egfr 1.75 2 NA|Total 7 9 9",
}
MAF = "Hugo_Symbol Variant_Classification Tumor_Sample_Barcode|"
MAF += "TP53 Missense_Mutation A|PTEN Silent B|PTEN Nonsense_Mutation A"


def tsv(text):
    return text.replace(" ", "\t").replace("|", "\n") + "\n"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_expression_reads_the_same_in_any_layout(folder, layout):
    expression = load_cohort(folder({"e.tsv": tsv(LAYOUTS[layout])}, expression="e.tsv")).expression
    assert expression.to_dict() == {"EGFR": {"A": 1.5, "B": 2, "C": 3}, "NA": {"A": 4, "B": 5, "C": 6}}
    assert expression.index.name == "patient"


@pytest.mark.parametrize(
    "layout", ["patient kps mgmt egfr|A 90 1.5 4|B 70 2 5|C 80 3 6", "gene A B C|MGMT 1.5 2 3|EGFR 4 5 6"]
)
def test_a_covariate_named_after_a_gene_does_not_hide_the_gene(folder, layout):
    files = {"clinical.csv": "patient,KPS,MGMT\nA,90,1\nB,70,0\nC,80,1\n", "e.tsv": tsv(layout)}
    cohort = load_cohort(folder(files, endpoints=None, covariates=["KPS", "MGMT"], expression="e.tsv"))
    assert cohort.expression.to_dict("list") == {"MGMT": [1.5, 2, 3], "EGFR": [4, 5, 6]}


@pytest.mark.parametrize(("covariate", "genes"), [("MGMT", ["EGFR"]), ("mgmt", ["EGFR"]), ("egfr", ["MGMT"])])
def test_one_table_for_everything_gives_no_clinical_column_as_a_gene(folder, covariate, genes):
    """The manifest spells the outcome's columns in small letters."""
    files = {"clinical.csv": "patient,DAYS,STATUS,MGMT,EGFR\nA,30,1,1.5,4.5\nB,20,0,0,5\nC,10,1,1,6\n"}
    assert list(load_cohort(folder(files, covariates=[covariate], expression="./clinical.csv")).expression) == genes


def test_one_table_may_hold_both_a_marker_and_its_gene(folder):
    files = {"clinical.csv": "patient,mgmt,MGMT\nA,1,4.5\nB,0,5\nC,1,6\n"}
    cohort = load_cohort(folder(files, endpoints=None, covariates=["mgmt"], expression="clinical.csv"))
    assert cohort.expression.to_dict("list") == {"MGMT": [4.5, 5, 6]}


def test_molecular_tables_are_read_only_when_asked_for(folder):
    cohort = load_cohort(folder({"e.tsv": tsv("gene A B|EGFR 1.5 oops|MET 1 2")}, expression="e.tsv"))
    with pytest.raises(InputError, match="column 'B': row 2 holds 'oops'"):
        _ = cohort.expression


def test_counts_are_normalised_by_each_sample_alone(folder):
    def read(text):
        return load_cohort(folder({"e.tsv": tsv(text)}, expression={"file": "e.tsv", "scale": "counts"})).expression

    together = read("gene A B|EGFR 100 7|MET 500 3|EGFR 400 0|__no_feature 9000 1")
    np.testing.assert_allclose(together, np.log2(1 + np.array([[5e5, 5e5], [7e5, 3e5]])))
    pd.testing.assert_frame_equal(read("gene B|EGFR 7|MET 3"), together.loc[["B"]], check_exact=True)


@pytest.mark.parametrize("truth", ["counts", "tpm", "log"])
@pytest.mark.parametrize("declared", ["counts", "tpm", "log", None])
def test_a_scale_that_the_values_contradict_is_refused(folder, errors, truth, declared):
    counts = pd.DataFrame(np.random.default_rng(0).integers(0, 10**5, (50, 3)), columns=[*"ABC"]).rename("G{}".format)
    tpm = counts / counts.sum() * 1e6
    files = {"e.csv": {"counts": counts, "tpm": tpm, "log": np.log2(1 + tpm)}[truth].to_csv()}
    entry = {"file": "e.csv", "scale": declared}
    if declared in (truth, None):
        np.testing.assert_allclose(load_cohort(folder(files, expression=entry)).expression, np.log2(1 + tpm.T))
    else:
        assert f"is declared as {declared}" in errors(files, expression=entry)


def test_an_open_scale_or_layout_is_asked_for(errors):
    assert "Set `scale`" in errors({"e.tsv": tsv("gene A B|EGFR 1.5 800.2")}, expression="e.tsv")
    assert "only zeros" in errors({"e.tsv": tsv("gene A B|EGFR 0 0")}, expression={"file": "e.tsv", "scale": "counts"})
    assert "names no patient" in errors({"e.tsv": tsv("gene S1 S2|EGFR 1.5 2")}, expression="e.tsv")
    assert "none that names the genes" in errors({"e.tsv": tsv("A B C|1.5 2 3")}, expression="e.tsv")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[(name, "SEPTIN7") for name in ("7-Sep", "Sep-07", "07-Sep-20", "2020-09-07T00:00:00", "SEPT7", "SEPTIN7")],
        *[(name, None) for name in ("1-Mar", "2-Mar", "4-Oct", "07/09/2020", "2007-09-01", "?|100130426", "")],
        *[("5-Mar", "MARCHF5"), ("15-Sep", "SELENOF"), ("EGFR|1956", "EGFR"), ("ENSG0146648|EGFR", "EGFR")],
        *[("MLLT7", "FOXO4"), ("C1ORF159", "C1orf159"), ("NA", "NA"), ("DEC1", "DEC1"), ("MARCO", "MARCO")],
    ],
)
def test_symbols_are_repaired_where_there_is_one_answer(name, expected):
    assert symbol(name) == expected


def test_ids_become_symbols_and_the_rest_are_reported(folder):
    files = {"e.tsv": tsv("gene A|1956 1.5|ENSG01.7 2|55 3|1-Mar 4"), "a.csv": "id,symbol\n1956,EGFR\nENSG01,MET\n"}
    cohort = load_cohort(folder(files, expression={"file": "e.tsv", "annotation": "a.csv"}))
    assert cohort.expression.loc["A"].to_dict() == {"EGFR": 1.5, "MET": 2}
    assert "'55', '1-Mar'" in cohort.findings_of("expression").problems[0].message


def test_copied_genes_and_patients_are_pointed_out(folder, forty):
    def warnings(values):
        files = {"clinical.csv": forty.to_csv(), "e.csv": pd.DataFrame(values, forty.index).add_prefix("G").to_csv()}
        return " ".join(map(str, load_cohort(folder(files, expression="e.csv")).findings_of("expression").problems))

    values = np.random.default_rng(0).normal(size=(40, 30))
    assert warnings(values) == ""
    values[:, 20:] = values[:, :10]
    values[5] = values[3]
    assert "10 of 30 genes have the same values" in warnings(values)
    assert "under two ids? Patients: 'P03', 'P05'" in warnings(values)


def test_a_patient_absent_from_the_mutations_is_untested(folder):
    mutations = load_cohort(folder({"m.maf": tsv(MAF)}, mutations="m.maf")).mutations
    np.testing.assert_array_equal(mutations[["PTEN", "TP53"]], [[1, 1], [0, 0], [np.nan, np.nan]])


@pytest.mark.parametrize("listed", ["C\nA\n", "patient\nC\nA\n", "stable_id: x\ncase_list_ids: A\tC\n", None])
def test_unless_listed_as_sequenced(folder, listed):
    files = {"m.maf": ("" if listed else "#sequenced_samples: A B C\n") + tsv(MAF), "s.txt": listed}
    mutations = load_cohort(folder(files, mutations={"file": "m.maf", "sequenced": listed and "s.txt"})).mutations
    assert mutations["TP53"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(("listed", "call"), [("A\nB\nC\n", 0), ("A\nB\n", np.nan), ("A\n", np.nan)])
def test_one_patient_need_not_be_in_a_maf(folder, listed, call):
    files = {"clinical.csv": "patient,age,sex,days,status\nC,70,male,91,1\n", "m.maf": tsv(MAF), "s.txt": listed}
    cohort = load_cohort(folder(files, mutations={"file": "m.maf", "sequenced": "s.txt"}))
    np.testing.assert_array_equal(cohort.mutations.loc["C"], [call, call])
    doubt = cohort.findings_of("mutations").doubts[0]
    assert "m.maf: shares no patient with the cohort" in doubt and "'A'" not in doubt


def test_a_few_patients_do_not_become_wild_type_by_a_fault_of_the_ids(errors):
    maf = "Hugo_Symbol\tTumor_Sample_Barcode\nIDH1\t{}\n"
    assert "m.maf: shares no patient" in errors({"m.maf": maf.format("A-T")}, mutations="m.maf")
    files = {"m.maf": maf.format("S0001"), "s.txt": "A\nB\nC\n"}
    assert "s.txt: shares no patient" in errors(files, mutations={"file": "m.maf", "sequenced": "s.txt"})


def test_a_maf_whose_ids_seem_wrong_is_refused(errors, forty):
    assert "shares no patient" in errors({"clinical.csv": forty.to_csv(), "m.maf": tsv(MAF)}, mutations="m.maf")
    one = {"clinical.csv": "patient,age,sex,days,status\na,70,male,91,1\n", "m.maf": tsv(MAF)}
    assert "only in letter case" in errors(one, mutations="m.maf")


def test_a_gene_outside_a_panel_is_untested(folder, errors):
    files = {"m.maf": tsv(MAF), "m.csv": "patient,IDH1,TP53\nC,1,0\nB,NA,0\n"}
    entries = [{"file": "m.maf", "panel": ["TP53", "PTEN", "EGFR"]}, "m.csv"]
    mutations = load_cohort(folder(files, mutations=entries)).mutations
    assert list(mutations) == ["EGFR", "IDH1", "PTEN", "TP53"]
    np.testing.assert_array_equal(mutations, [[0, np.nan, 1, 1], [0, np.nan, 0, 0], [np.nan, 1, np.nan, 0]])
    assert "no mutation calls" in errors({"m.csv": "patient,IDH1\nA,0.4\nB,0\n"}, mutations="m.csv")


def test_gene_sets_share_the_spelling_of_expression(folder, errors):
    files = {"e.tsv": tsv("gene A|7-Sep 1.5|MET 2"), "s.gmt": tsv("=<b>set url SEPT7 MET MET ")}
    assert load_cohort(folder(files, expression="e.tsv", gene_sets="s.gmt")).gene_sets == {
        "=<b>set": ["SEPTIN7", "MET"]
    }
    message = errors(files | {"s.gmt": tsv("set url 989 4233")}, expression="e.tsv", gene_sets="s.gmt")
    assert "0 of their 2 genes" in message
    assert "The sets have '4233', '989'; expression has 'SEPTIN7', 'MET'" in message


def test_mirna_names_match_across_cases_and_versions():
    listed = ["hsa-miR-21-5p", "hsa-miR-21-3p", "hsa-miR-16-5p", "hsa-miR-16-1-3p", "hsa-miR-16-2-3p", "hsa-miR-210"]
    assert match_probes(["hsa-mir-21", "hsa.mir.16.1", "HSA-MIR-21-5P", "hsa-miR-2", "hsa-miR-21*"], listed) == [
        ("hsa-mir-21", "hsa-miR-21-5p"),
        ("hsa-mir-21", "hsa-miR-21-3p"),
        ("hsa.mir.16.1", "hsa-miR-16-5p"),
        ("hsa.mir.16.1", "hsa-miR-16-1-3p"),
        ("HSA-MIR-21-5P", "hsa-miR-21-5p"),
    ]


def test_platforms_name_the_genes_of_their_probes(folder):
    files = {
        "cn.tsv": tsv("gene A B|MLLT7 0 -1"),
        "meth.tsv": tsv("id A B|cg1_EGFR;MET 0.1 0.2|cg2 0.3 0.4"),
        "mir.tsv": tsv("id A B|hsa-mir-21 1 2|hsa-mir-999 3 4"),
        "t.csv": "mirna,gene\nhsa-miR-21-5p,PTEN\nhsa-miR-21-3p,PTEN\n",
    }
    entries = {
        "cn": "cn.tsv",
        "meth": {"file": "meth.tsv", "gene_pattern": "_(.+)"},
        "mirna": {"file": "mir.tsv", "targets": "t.csv"},
    }
    cohort = load_cohort(folder(files, platforms=entries))
    assert {name: platform.targets.to_numpy().tolist() for name, platform in cohort.platforms.items()} == {
        "cn": [["FOXO4", "FOXO4"]],
        "meth": [["cg1_EGFR;MET", "EGFR"], ["cg1_EGFR;MET", "MET"]],
        "mirna": [["hsa-mir-21", "PTEN"]],
    }
    assert cohort.platforms["mirna"].values.loc["B"].tolist() == [2, 4]
    assert "mir.tsv: 1 of 2 probes have no gene: 'hsa-mir-999'." in cohort.findings_of("platforms").notes
