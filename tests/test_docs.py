import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gliomics.cohort import load_cohort
from gliomics.studies.analyses.held_out import HELD_OUT
from gliomics.studies.habitats.study import HABITATS
from gliomics.studies.model_file import FrozenModel
from gliomics.studies.shared_analyses import with_shared_analyses
from tests.table_cohorts import simulate, write_cohort
from tests.workspace import Workspace

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands(page):
    blocks = re.findall(r"```bash\n(.*?)```", page.read_text(), re.DOTALL)
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


@pytest.mark.slow
def test_the_readmes_commands_work_and_cover_the_tutorials(tmp_path):
    workspace = Workspace(tmp_path)
    site_a = write_cohort(tmp_path / "data/01_raw/site_a", *simulate(80, features=6))
    write_cohort(tmp_path / "data/01_raw/site_b", *simulate(40, features=6, seed=1, prefix="E"))
    answered = (site_a / "cohort.yml").read_text()
    (site_a / "cohort.yml").unlink()
    readme = commands(ROOT / "README.md")
    for program, *arguments in readme:
        if program == "make":
            subprocess.run([program, "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
            continue
        environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
        subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=tmp_path, env=environment, check=True)
        if arguments[0] == "scan":
            assert "clinical.csv" in (site_a / "cohort.yml").read_text()
            (site_a / "cohort.yml").write_text(answered)
    assert workspace.results("site_a", "habitats")["external"]["patients"] == 40
    assert len((tmp_path / "data/scores.csv").read_text().splitlines()) == 41
    assert all(command in readme or "profile=quick" in command[-1] for command in commands(ROOT / "docs/tutorial.md"))


REGISTER_AND_RUN = """
from gliomics.studies import registry
registry.STUDIES["sparse"] = registry.with_shared_analyses(SPARSE)
from gliomics.project.notebook import run_study
run_study("sparse", cohort="site_a", profile="quick", workers=1)
"""


@pytest.mark.slow
def test_the_architectures_new_study_runs_and_predicts(tmp_path):
    workspace = Workspace(tmp_path)
    cohort = write_cohort(tmp_path / "data/01_raw/site_a", *simulate(150, features=6))
    (tmp_path / "conf/base/parameters_sparse.yml").write_text("sparse: {features: habitats}")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    subprocess.run([sys.executable, "-c", example + REGISTER_AND_RUN], cwd=tmp_path, check=True)
    assert workspace.results("site_a", "sparse")["c_index"]["held_out"] > 0.6
    assert (
        FrozenModel.load(workspace.output("site_a", "sparse")).score(load_cohort(cohort)).table["risk_score"].std() > 0
    )


def test_a_study_that_lacks_a_needed_analysis_is_told_which():
    with pytest.raises(ValueError, match=r"habitats lacks the analyses .'calibration', 'external'."):
        with_shared_analyses(replace(HABITATS, analyses=[HELD_OUT]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
