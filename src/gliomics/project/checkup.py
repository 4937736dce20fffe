"""What `gliomics check` finds: the cohort's problems, its images' problems, and the studies that it can feed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gliomics.cohort import Cohort
from gliomics.cohort.check import check_cohort
from gliomics.cohort.findings import Problem
from gliomics.core.parallel import compute_on
from gliomics.core.wording import count, listing
from gliomics.imaging import check_scans
from gliomics.imaging.batch import MAX_FAILED, too_many_failed
from gliomics.studies.registry import STUDIES
from gliomics.studies.study import Study


def check_up(folder: Path, deep: bool = False) -> dict[str, Any]:
    """Plain values for JSON. Studies are judged at their default settings."""
    check = check_cohort(folder)
    if (cohort := check.cohort) is None:
        return check.to_json() | {"studies": {}}
    if cohort.scans and not deep:
        check.notes.append("images: only headers were read. Add --deep to find wrong labels and damaged files.")
    check = replace(check, problems=[*check.problems, *_image_problems(cohort, deep)])
    studies = {name: _plan(study, cohort) for name, study in STUDIES.items()} if check.ok else {}
    return check.to_json() | {"studies": studies}


def _image_problems(cohort: Cohort, deep: bool) -> list[Problem]:
    with compute_on(-1 if deep else 1):
        found = check_scans(cohort.scans, cohort.habitats, deep, registered=cohort.manifest.preprocessed is not False)
    problems = [Problem("images", f"{patient}: {text}", patient=patient, severity="warning") for patient, text in found]
    failing = len({patient for patient, _ in found})
    if too_many_failed(failing, len(cohort.scans)):
        message = f"{failing} of {len(cohort.scans)} patients would fail, and a run stops above {MAX_FAILED:.0%}."
        problems.insert(0, Problem("images", f"{message} Correct their files, or leave them out."))
    return problems


def _plan(study: Study, cohort: Cohort) -> dict[str, Any]:
    obstacles = study.obstacles(cohort, study.settings())
    not_run = {analysis.title: reason for analysis in study.analyses if (reason := analysis.unmet(cohort))}
    return {"runs": not obstacles, "obstacles": obstacles, "not_run": {} if obstacles else not_run}


def as_text(result: dict[str, Any]) -> str:
    lines = [f"{count(result['patients'], 'patient')}." if result["sources"] else "No data could be read."]
    for name, endpoint in result["endpoints"].items():
        median = "not reached" if endpoint["median_months"] is None else f"{endpoint['median_months']:.1f} months"
        lines.append(
            f"  {name}: {count(endpoint['patients'], 'patient')}, {count(endpoint['events'], 'event')}, median {median}"
        )
    table = pd.DataFrame(result["overlaps"])
    problems = [f"{problem['severity']}: {Problem(**problem)}" for problem in result["problems"]]
    blocks = {
        "Patients that the sources share": table.to_string().splitlines() if len(table) else [],
        "Left out": [f"{row['source']}, {row['count']:,}: {row['reason']}" for row in result["exclusions"]],
        "Notes": result["notes"],
        "Studies": [f"{name}: {_verdict(plan)}" for name, plan in result["studies"].items()],
        "Problems": problems or ["None."],
    }
    for title, block in blocks.items():
        lines += ["", f"{title}:", *(f"  {line}" for line in block)] if block else []
    return "\n".join(lines)


def _verdict(plan: dict[str, Any]) -> str:
    if not plan["runs"]:
        return f"cannot run; {'; '.join(plan['obstacles'])}."
    return f"runs, without these parts: {listing(plan['not_run'])}." if plan["not_run"] else "runs in full."
