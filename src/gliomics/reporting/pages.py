"""The report: its pages, and the folder of files that goes with them."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from gliomics import __version__
from gliomics.reporting import formats
from gliomics.reporting.export import plain, with_index_as_columns, write_csv, write_json
from gliomics.reporting.panels import FigurePanel, Findings, Section, TablePanel

MAX_ROWS_SHOWN = 60


@dataclass(frozen=True)
class Report:
    """`about` opens results.json: the study, cohort, settings and input hashes."""

    title: str
    subtitle: str
    about: dict[str, Any]
    sections: Sequence[Section]

    @property
    def findings(self) -> list[Findings]:
        return [section.findings for section in self.sections]

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for findings in self.findings for name, value in findings.metrics.items()}

    @property
    def pages(self) -> list[str]:
        return list(dict.fromkeys(section.page for section in self.sections if not section.findings.not_run))

    def results(self) -> dict[str, Any]:
        """Every number of the report, and none about a single patient."""
        results = dict(self.about)
        for findings in self.findings:
            results = _merged(results, findings.numbers)
        panels = [panel for findings in self.findings for panel in findings.panels if not panel.private]
        results["answer"] = [sentence for findings in self.findings for sentence in findings.answer]
        results["cautions"] = [sentence for findings in self.findings for sentence in findings.cautions]
        results["not_run"] = {s.name: s.findings.not_run for s in self.sections if s.findings.not_run}
        results["tables"] = {panel.name: panel.values for panel in panels if isinstance(panel, TablePanel)}
        return plain(results)

    def html(self, page: str = "report", private: bool = True, links: dict[str, str] | None = None) -> str:
        """One self-contained page. With `private` off, it leaves out every panel that shows single patients."""
        environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
        environment.filters |= {"data_uri": _data_uri, "rows": _rows, "cell": formats.cell}
        environment.filters |= {"prose": _prose, "in_cell": _in_cell}
        environment.filters["kind"] = lambda panel: type(panel).__name__
        return environment.get_template("page.html").render(
            report=self,
            page=page,
            private=private,
            links=links,
            sections=[section for section in self.sections if section.page == page and not section.findings.blank],
            max_rows=MAX_ROWS_SHOWN,
            version=__version__,
        )

    def write(self, folder: Path) -> None:
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        for findings in self.findings:
            for name, content in findings.files.items():
                if isinstance(content, str):
                    (folder / name).write_text(content, encoding="utf-8")
                else:
                    write_csv(content, folder / name)
            for panel in findings.panels:
                if isinstance(panel, FigurePanel):
                    (folder / "figures" / f"{panel.name}.svg").write_text(panel.svg, encoding="utf-8")
                elif isinstance(panel, TablePanel):
                    write_csv(panel.values, folder / "tables" / f"{panel.name}.csv")
        for page in self.pages:
            (folder / f"{page}.html").write_text(self.html(page), encoding="utf-8")
        write_json(self.results(), folder / "results.json")


def sheet(
    title: str,
    subtitle: str,
    cohort: str,
    sections: dict[str, Findings],
    cautions: Sequence[str] = (),
    links: dict[str, str] | None = None,
) -> str:
    """A page that belongs to no study's report, from its sections by title."""
    parts = [Section(f"part_{at}", name, findings, "sheet") for at, (name, findings) in enumerate(sections.items())]
    opening = Section("cautions", "", Findings(cautions=cautions), "sheet")
    return Report(title, subtitle, {"cohort": cohort}, [opening, *parts]).html("sheet", links=links)


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    both = {key for key, value in second.items() if isinstance(value, dict) and isinstance(first.get(key), dict)}
    return first | second | {key: _merged(first[key], second[key]) for key in both}


def _rows(panel: TablePanel) -> pd.DataFrame:
    return with_index_as_columns(panel.values if panel.shown is None else panel.shown)


def _prose(text: str) -> Markup:
    """Escaped, with a `setting` in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _in_cell(text: str) -> Markup:
    """A long name may break at its underscores. An interval, or a bound such as "< 0.001", stays on one line."""
    broken = str(_prose(text)).replace("_", "_<wbr>" if len(text) > 30 else "_")
    return Markup(re.sub(r"\([^ <>]+ to [^ <>]+\)|^&lt; [\d.]+$", r"<span>\g<0></span>", broken))


def _data_uri(content: str | bytes) -> str:
    if isinstance(content, str):
        return "data:image/svg+xml;base64," + base64.b64encode(content.encode()).decode()
    kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64," + base64.b64encode(content).decode()
