"""A whole cohort's preprocessing: in parallel, cached by content, and carrying on past a patient who fails."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging.batch import NO_SCANS, absolute_scan, failure_reason, refuse_many_failures, require_sequences
from gliomics.imaging.cache import entry_path, hashed_inputs
from gliomics.imaging.masks import Habitats, align
from gliomics.imaging.preprocessing.exam import Exam, read_exam
from gliomics.imaging.preprocessing.settings import NEED_BRAIN, Preprocessing, choose_reference, describe_preprocessing
from gliomics.imaging.preprocessing.steps import Check, Run
from gliomics.imaging.reading import content_hash, read_volume
from gliomics.imaging.volume import Volume


@dataclass(frozen=True)
class Preprocessed:
    """`scans` are the prepared files, for `extract_cohort`, of the patients who are not in `failures`.

    `checks` has the pictures, of failed patients too. `methods` is the sentence for a paper.
    """

    scans: dict[str, Scan]
    failures: dict[str, str]
    notes: dict[str, list[str]]
    checks: dict[str, list[Check]]
    methods: str
    cached: int


@dataclass
class _Result:
    scan: Scan | None = None
    failure: str | None = None
    notes: list[str] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    cached: bool = False


def preprocess_cohort(
    scans: Mapping[str, Scan],
    habitats: Habitats,
    settings: Preprocessing,
    cache: Path,
    sequences: Sequence[str] | None = None,
) -> Preprocessed:
    """Write each patient's prepared `sequences` (by default all) and masks under `cache`, which keeps them.

    Raises InputError if as many patients fail as would stop `extract_cohort`.
    """
    if not scans:
        raise InputError(NO_SCANS)
    present = list(next(iter(scans.values())).images)
    reference = choose_reference(present, settings.reference)
    atlas = Path(settings.atlas).absolute() if settings.atlas else None
    job = _Job(
        habitats, list(sequences or present), reference, settings, atlas, Path(cache).absolute() / "preprocessed"
    )
    work = partial(_attempt, job, content_hash(atlas) if atlas else None)
    found = parallel_map(work, [absolute_scan(scan) for scan in scans.values()], "Preprocessing scans")
    results = dict(zip(scans, found, strict=True))
    failures = {patient: each.failure for patient, each in results.items() if each.failure}
    refuse_many_failures(failures.items(), len(scans))
    return Preprocessed(
        scans={patient: each.scan for patient, each in results.items() if each.scan},
        failures=failures,
        notes={patient: each.notes for patient, each in results.items()},
        checks={patient: each.checks for patient, each in results.items()},
        methods=describe_preprocessing(settings, reference),
        cached=sum(each.cached for each in found),
    )


@dataclass(frozen=True)
class _Job:
    habitats: Habitats
    sequences: list[str]
    reference: str
    settings: Preprocessing
    atlas: Path | None
    cache: Path


def _attempt(job: _Job, atlas_hash: str | None, scan: Scan) -> _Result:
    result = _Result()
    try:
        require_sequences(scan, dict.fromkeys([job.reference, *job.sequences]))
        key = job.settings.model_dump() | {"atlas": atlas_hash, "reference": job.reference, "measured": job.sequences}
        entry = entry_path(job.cache, hashed_inputs(scan), job.habitats, key, "numba")
        if saved := _load(entry, job):
            return saved
        needs_brain = not set(NEED_BRAIN).isdisjoint(job.settings.active)
        exam = read_exam(scan, job.habitats, job.sequences, job.reference, needs_brain)
        run = Run(exam, job.settings, read_volume(ImageSource(job.atlas)) if job.atlas else None, result.checks)
        result.notes = exam.notes
        for step in job.settings.active:
            run.apply(step)
        return replace(result, scan=_save(run, entry, job))
    except Exception as error:
        return replace(result, failure=failure_reason(error, "Preprocessing", scan.mask.path))


def _files(entry: Path, job: _Job, with_brain: bool) -> Scan:
    """The names hold nothing of the patient."""

    def source(number: int, name: str) -> ImageSource:
        return ImageSource(entry.with_suffix("") / f"{number}_{re.sub(r'[^A-Za-z0-9]', '_', name)[:40]}.nrrd")

    images = {name: source(number, name) for number, name in enumerate(job.sequences)}
    masks = {name: source(number, name) for number, name in enumerate(job.habitats, len(images))}
    # Shape and volumes are measured on the grid that this names.
    first = replace(next(iter(masks.values())), drawn_on=images.get(job.reference))
    brain = source(len(images) + len(masks), "brain") if with_brain else None
    return Scan(images, first, masks, brain, {name: [1] for name in masks})


def _save(run: Run, entry: Path, job: _Job) -> Scan:
    exam = run.exam
    scan = _files(entry, job, exam.brain is not None)
    for name, source in scan.images.items():
        _write(exam.images[name], source.path)
    for name, source in scan.own_masks.items():
        _write(_habitat(exam, name), source.path)
    if scan.brain:
        grid = exam.images[exam.reference].grid
        _write(Volume(exam.brain_on(grid), grid), scan.brain.path)
    checks = [asdict(check) | {"picture": base64.b64encode(check.picture).decode()} for check in run.checks]
    sizes = [source.path.stat().st_size for _, source in scan.sources()]
    with atomic_path(entry) as scratch:  # Last, so that an entry is whole or absent.
        scratch.write_text(
            json.dumps({"notes": exam.notes, "checks": checks, "brain": bool(scan.brain), "sizes": sizes})
        )
    return scan


def _habitat(exam: Exam, name: str) -> Volume:
    """On the grid that it was drawn on, unless it has parts on several."""
    parts = [region.voxels for region in exam.tumour if region.name == name]
    if len(parts) == 1:
        return parts[0]
    grid = exam.images[exam.reference].grid
    placed = [align(part, grid, exam.reference, []).array != 0 for part in parts]
    return Volume(np.logical_or.reduce([np.zeros(grid.shape, bool), *placed]), grid)


def _write(volume: Volume, path: Path) -> None:
    import SimpleITK as sitk

    with atomic_path(path) as scratch:
        sitk.WriteImage(volume.to_itk(), str(scratch), useCompression=True, compressionLevel=1)


def _load(entry: Path, job: _Job) -> _Result | None:
    """None if the entry or one of its files is absent or damaged, and so has to be computed."""
    try:
        saved = json.loads(entry.read_bytes())
        scan = _files(entry, job, saved["brain"])
        if saved["sizes"] != [source.path.stat().st_size for _, source in scan.sources()]:
            return None
    except (OSError, ValueError):
        return None
    checks = [Check(**check | {"picture": base64.b64decode(check["picture"])}) for check in saved["checks"]]
    return _Result(scan, None, saved["notes"], checks, cached=True)
