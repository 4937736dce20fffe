"""What `gliomics predict` does."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from gliomics.cohort import load_cohort
from gliomics.cohort.ids import identify
from gliomics.core.chain import SCORE
from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path
from gliomics.core.parallel import compute_on
from gliomics.core.wording import suggestion
from gliomics.project.locations import CACHE, workspace
from gliomics.reporting.export import write_csv
from gliomics.reporting.formats import count
from gliomics.studies.model_file import OUTSIDE, FrozenModel
from gliomics.studies.patient_page import patient_page


def predict_to_file(
    model_path: Path,
    folder: Path,
    out: Path,
    workers: int = -1,
    pages: Path | None = None,
    patients: Sequence[str] = (),
) -> list[str]:
    """Write a row for each patient, and return what to tell the user. In a workspace, its feature cache is used.

    With `pages`, that folder gets a page for each of `patients`, or for everyone.
    """
    if patients and pages is None:
        raise InputError("--patient chooses whose pages to write, so it needs --pages FOLDER.")
    _refuse_to_overwrite_other_data(out)
    model, cohort, project = FrozenModel.load(model_path), load_cohort(folder, only_to_score=True), workspace()
    with compute_on(workers if len(cohort.scans) > 1 else 1):
        scored = model.score(cohort, None if project is None else project / CACHE)
    chosen = [identify(label).patient for label in patients] or list(scored.table.index)
    if unknown := [patient for patient in chosen if patient not in scored.table.index]:
        raise InputError(f"{cohort.name} has no patient {unknown[0]!r}. {suggestion(unknown[0], scored.table.index)}")
    paths = {} if pages is None else {patient: _page_path(pages, patient) for patient in chosen}
    write_csv(scored.table, out)
    for patient, path in paths.items():
        with atomic_path(path) as scratch:
            scratch.write_text(patient_page(model, scored, patient, cohort.name), encoding="utf-8")
    lines = [
        f"Scored {count(scored.table[SCORE].count(), 'patient')} into {out}. For research use only.",
        *scored.notes,
    ]
    if unscored := scored.table[SCORE].isna().sum():
        lines.append(f"No score for {count(unscored, 'patient')}: the column `note` says why.")
    if outside := scored.table[OUTSIDE].sum():
        lines.append(f"Outside the training range: {count(int(outside), 'patient')}. The column `note` says how.")
    if paths:
        lines.append(f"Wrote {count(len(paths), 'page')} into {pages}.")
    if model.simulated:
        lines.append("This model was trained on simulated data, and means nothing for real patients.")
    return lines


def _page_path(folder: Path, patient: str) -> Path:
    """An id that is no safe file name is told apart by its hash. Only an earlier page may be replaced."""
    name = re.sub(r"[^\w-]", "_", patient, flags=re.ASCII)[:100]
    suffix = "" if name == patient else f"-{hashlib.sha256(patient.encode()).hexdigest()[:8]}"
    path = folder / f"patient_{name}{suffix}.html"
    if path.exists() and b"<title>Patient " not in path.read_bytes():
        raise InputError(f"{path} exists, and is not an earlier patient's page. Choose another folder.")
    return path


def _refuse_to_overwrite_other_data(out: Path) -> None:
    if out.suffix.lower() != ".csv":
        raise InputError(f"--out must name a .csv file; found {out}.")
    if out.exists() and out.stat().st_size and not out.read_bytes().startswith(f"patient,{SCORE}".encode()):
        raise InputError(f"{out} exists, and is not an earlier file of predictions. Choose another name.")
