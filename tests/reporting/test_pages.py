import json

import numpy as np
import pandas as pd
import pytest

from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.pages import Report
from gliomics.reporting.panels import FigurePanel, Findings, Section, TablePanel
from gliomics.reporting.publishing import publish

MARKUP, FORMULA = "<script>alert(1)</script>$\\frac$", "=HYPERLINK(1)"


def report(*panels, **findings):
    return Report("Title", "Subtitle", {"cohort": "a"}, [Section("one", "One", Findings(panels=panels, **findings))])


def test_users_text_stays_text(tmp_path):
    table = pd.DataFrame({"estimate": [1.0, 2.0], "low": [-0.5, 1], "high": [2, np.inf]}, [MARKUP, FORMULA])
    panels = (
        TablePanel("t", MARKUP, table.rename(columns={"high": "@sum"})),
        FigurePanel("f", "", forest_figure(table, "HR")),
    )
    report(*panels, answer=[MARKUP]).write(tmp_path)
    for name in ("report.html", "figures/f.svg"):
        assert "<script>" not in (tmp_path / name).read_text()
        assert "&lt;script&gt;" in (tmp_path / name).read_text()
    saved = pd.read_csv(tmp_path / "tables/t.csv", index_col=0)
    assert list(saved.index) == [MARKUP, f"'{FORMULA}"]
    assert saved.to_dict("list") == {"estimate": [1, 2], "low": [-0.5, 1], "'@sum": [2, np.inf]}
    assert json.loads((tmp_path / "results.json").read_text())["tables"]["t"][1]["@sum"] is None


def test_settings_show_as_code_and_intervals_stay_on_one_line():
    cells = pd.DataFrame({"a": ["0.62 (0.58 to 0.66)", "< 0.001", f"`{MARKUP}` (<b> to <i>)"]})
    page = report(TablePanel("t", "", cells), text=[f"Add `site` to `{MARKUP}`."]).html()
    assert "Add <code>site</code> to <code>&lt;script&gt;" in page
    assert "0.62 <span>(0.58 to 0.66)</span>" in page
    assert "<span>&lt; 0.001</span>" in page
    assert not any(tag in page for tag in ("<script>", "<b>", "<i>"))


def test_private_panels_stay_out_of_what_tracking_gets():
    page = report(TablePanel("t", "", pd.DataFrame({"patient": ["P-17"]}), private=True))
    assert "P-17" in page.html()
    assert "P-17" not in page.html(private=False) + json.dumps(page.results())


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_new_run_replaces_the_old_one_and_keeps_what_is_not_its_own(tmp_path):
    folder = tmp_path / "study"
    publish(report(files={"old.txt": "1"}), folder, external="site_b")
    (folder / "my notes.txt").write_text("mine")
    publish(report(files={"new.txt": "2"}), folder, external="site_c")
    assert {name for name in names(folder) if name.endswith(".txt")} == {
        "my notes.txt",
        "new.txt",
        "external/site_b/old.txt",
        "external/site_c/new.txt",
    }


def test_a_full_disk_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    publish(report(answer=["first"]), tmp_path / "study")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("gliomics.reporting.pages.write_json", full)
    with pytest.raises(OSError, match="No space"):
        publish(report(answer=["second"]), tmp_path / "study")
    assert "first" in (tmp_path / "study/report.html").read_text()
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_a_run_killed_between_the_renames_loses_nothing(tmp_path):
    publish(report(), tmp_path / "study")
    (tmp_path / "study/my notes.txt").write_text("mine")
    (tmp_path / "study").rename(tmp_path / ".study.previous")
    publish(report(), tmp_path / "study")
    assert names(tmp_path / "study") == {"my notes.txt", "report.html", "results.json"}
