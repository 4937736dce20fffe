"""Whole studies.

Seconds of wall time on all cores, on the simulated [demo](demo.md) with its external cohort of 100. Each timing starts
a new process with an empty feature cache, so it includes imports and extraction. Python is `run_study`, and `predict`
scores the whole demo. Memory is that of the largest process of `kedro run`. There is no peer for a whole study.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gliomics.cohort.demo import write_demo
from gliomics.core.parallel import compute_on
from gliomics.project.workspace import create_workspace
from gliomics.studies.registry import STUDIES

KEDRO, GLIOMICS = (Path(sys.executable).with_name(name) for name in ("kedro", "gliomics"))
USUAL = 200


def measure(workspace: Path, *command: str | Path) -> tuple[str, str]:
    """Seconds and megabytes."""
    shutil.rmtree(workspace / "data/02_intermediate", ignore_errors=True)
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=workspace, stdout=log, stderr=log).pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return f"{time.perf_counter() - start:.0f}", f"{usage.ru_maxrss / 1024:,.0f}"


def kedro_run(workspace: Path, study: str, profile: str) -> tuple[str, str]:
    return measure(workspace, KEDRO, "run", "--pipelines", study, "--params", f"profile={profile}")


def row(workspace: Path, study: str, patients: int) -> list[str]:
    code = f"from gliomics.project.notebook import run_study; run_study({study!r}, profile='quick')"
    python, _ = measure(workspace, sys.executable, "-c", code)
    kedro, megabytes = kedro_run(workspace, study, "quick")
    predict, _ = measure(workspace, GLIOMICS, "predict", f"data/08_reporting/demo/{study}", "demo", "--out", "out.csv")
    full = kedro_run(workspace, study, "full")[0] if patients <= USUAL else ""
    return [f"`{study}`", f"{patients:,}", python, kedro, megabytes, predict, full]


def main(folder: Path, sizes: list[int], studies: list[str]) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    create_workspace(folder / "first")
    first, _ = measure(folder / "first", KEDRO, "run", "--params", "profile=quick")
    print(f"The first `make run` takes {first} s after set-up. It simulates the demo, and compiles the kernels once.\n")
    print("| study | patients | Python, quick | `kedro run`, quick | MB | `gliomics predict` | `kedro run`, full |")
    print("| --- " * 7 + "|")
    checks = []
    for patients in sizes:
        create_workspace(workspace := folder / str(patients))
        with compute_on():
            write_demo(workspace / "data/01_raw", patients=patients)
        checks.append(f"{measure(workspace, GLIOMICS, 'check', 'demo')[0]} s for {patients:,} patients")
        for study in studies:
            print(f"| {' | '.join(row(workspace, study, patients))} |", flush=True)
    print(f"\n`gliomics check` takes {', and '.join(checks)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, nargs="+", default=[USUAL, 10 * USUAL])
    parser.add_argument("--studies", nargs="+", default=list(STUDIES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.patients, arguments.studies)
