"""One page for a cohort, with its studies side by side. It is built from the files that they wrote."""

import json
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from gliomics.core.files import atomic_path
from gliomics.reporting.export import write_csv
from gliomics.reporting.figures.estimates import forest_figure
from gliomics.reporting.formats import ABSENT, intervals, listing, number, with_interval
from gliomics.reporting.pages import sheet
from gliomics.reporting.panels import FigurePanel, Findings, Panel, TablePanel
from gliomics.validation.paired import FEWEST_EVENTS, compare_held_out

PAGE = "studies.html"
_C_INDEXES = {"held_out": "held-out C", "test": "test set", "site_left_out": "site left out", "external": "external"}


@dataclass(frozen=True)
class _Output:
    results: dict[str, Any]
    held_out: pd.DataFrame | None

    @property
    def endpoint(self) -> str:
        return str(self.results["settings"]["endpoint"])


def write_comparison(folder: Path, studies: list[str]) -> Path | None:
    """Compare the latest results of these studies under `folder`, if two or more have any."""
    outputs = {name: _read(folder / name) for name in studies if (folder / name / "results.json").is_file()}
    if len(outputs) < 2:
        return None
    pairs, remarks = _pairs(outputs)
    write_csv(pairs, folder / "study_differences.csv")
    sections = {"Each study in its own patients": _side_by_side(outputs), "Paired differences": _paired(pairs, remarks)}
    simulated = any(output.results["simulated"] for output in outputs.values())
    subtitle = f"{'Simulated cohort' if simulated else 'Cohort'} {folder.name}: the latest run of each study."
    links = {f"{name} report": f"{name}/report.html" for name in outputs}
    with atomic_path(folder / PAGE) as scratch:
        scratch.write_text(
            sheet("Studies side by side", subtitle, folder.name, sections, links=links), encoding="utf-8"
        )
    return folder / PAGE


def _read(folder: Path) -> _Output:
    results, path = json.loads((folder / "results.json").read_text(encoding="utf-8")), folder / "held_out.csv"
    text = {"patient": str, "stratum": str}
    return _Output(results, pd.read_csv(path, converters=text).set_index("patient") if path.is_file() else None)


def _side_by_side(outputs: dict[str, _Output]) -> Findings:
    rows, estimates = {}, {}
    for name, output in outputs.items():
        results, c_index = output.results, output.results.get("c_index", {})
        rows[name] = {"endpoint": output.endpoint} | {key: results[key] for key in ("patients", "events", "profile")}
        for key, title in _C_INDEXES.items():
            if c_index.get(key) is not None:
                rows[name][title] = with_interval(c_index[key], *c_index[f"{key}_ci"])
        if c_index.get("held_out") is not None:
            estimates[f"{name} ({output.endpoint})"] = [c_index["held_out"], *c_index["held_out_ci"]]
    table = pd.DataFrame.from_dict(rows, orient="index").fillna(ABSENT).rename_axis("study")
    panels: list[Panel] = [TablePanel("studies", "C-indexes, with 95% intervals.", table)]
    if estimates:
        forest = pd.DataFrame.from_dict(estimates, orient="index", columns=["estimate", "low", "high"])
        figure = forest_figure(forest, "Held-out C-index", reference=0.5, ratio=False)
        panels.append(FigurePanel("studies", "Held-out C-index of each study's headline score.", figure))
    return Findings(
        text=["Studies may differ in patients and endpoint, so do not rank them by this table."], panels=panels
    )


def _pairs(outputs: dict[str, _Output]) -> tuple[pd.DataFrame, list[str]]:
    rows, unpaired = [], dict[str, list[str]]()
    for (first, ours), (second, theirs) in combinations(outputs.items(), 2):
        if ours.held_out is None or theirs.held_out is None:
            reason = "one has no held-out score"
        elif ours.results["input_hashes"]["cohort"] != theirs.results["input_hashes"]["cohort"]:
            reason = "the cohort's files changed between their runs (run both again)"
        elif ours.endpoint != theirs.endpoint:
            reason = "their endpoints differ"
        elif (paired := compare_held_out(ours.held_out, theirs.held_out)) is None:
            reason = f"they share under {FEWEST_EVENTS} events"
        else:
            rows.append((first, second, *list(vars(paired).values())[:-1], *vars(paired.difference).values()))
            continue
        unpaired.setdefault(reason, []).append(f"{first} with {second}")
    columns = ["first", "second", "patients", "events", "c_first", "c_second", "estimate", "low", "high"]
    remarks = [f"Not paired, as {reason}: {listing(names)}." for reason, names in unpaired.items()]
    return pd.DataFrame(rows, columns=columns), remarks


def _paired(pairs: pd.DataFrame, remarks: list[str]) -> Findings:
    if pairs.empty:
        return Findings(text=remarks)
    shown = pairs[["first", "second", "patients", "events"]].assign(
        **{f"C, {side}": pairs[f"c_{side}"].map(lambda c: number(c, 3)) for side in ("first", "second")},
        difference=intervals(pairs, digits=3, signed=True),
    )
    labelled = pairs.set_axis(pairs["first"] + " \N{MINUS SIGN} " + pairs["second"])
    figure = forest_figure(labelled, "Difference in held-out C-index", reference=0, ratio=False)
    text = (
        "Each pair is compared in the patients that both studies used, and two patients are compared only if they "
        "shared a fold in both. The intervals are not adjusted for the number of pairs, and the best of several "
        "studies looks better than it is."
    )
    return Findings(
        text=[text, *remarks],
        panels=[
            TablePanel("study_differences", "The first study minus the second, with 95% intervals.", pairs, shown),
            FigurePanel("study_differences", "An interval that crosses zero shows no difference.", figure),
        ],
    )
