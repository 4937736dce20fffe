"""A whole cohort's features: in parallel, cached, and carrying on past a patient who fails."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gliomics.core.errors import InputError
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import Scan
from gliomics.imaging import cache as store
from gliomics.imaging.batch import (
    MAX_FAILED,
    NO_SCANS,
    absolute_scan,
    failure_reason,
    refuse_many_failures,
    require_sequences,
)
from gliomics.imaging.masks import Habitats
from gliomics.imaging.names import feature_names, sequences_used
from gliomics.imaging.patient import Record, check_request, measure
from gliomics.imaging.settings import Settings, SettingsLike, resolve_settings


@dataclass(frozen=True)
class Extraction:
    """`features` and `volumes` (mL) have a row per patient who succeeded, and `failures` a reason for each other.

    `notes` has the columns patient and note. `thumbnails` are JPEG bytes, for failed patients too where the mask
    could be placed. `input_hashes` is one SHA-256 per patient, over the files used. `cached` counts the patients
    read from the cache. `dimensions` (2 or 3) is what `describe` and `feature_names` take.
    """

    features: pd.DataFrame
    volumes: pd.DataFrame
    failures: pd.Series
    notes: pd.DataFrame
    thumbnails: dict[str, bytes]
    input_hashes: pd.Series
    cached: int
    dimensions: int


@dataclass
class _Attempt:
    record: Record = field(default_factory=Record)
    content: str | None = None
    failure: str | None = None
    cached: bool = False


def extract_cohort(
    scans: Mapping[str, Scan],
    habitats: Habitats,
    settings: SettingsLike = "habitats",
    engine: str = "numba",
    cache: Path | None = None,
    *,
    max_failed: float = MAX_FAILED,
) -> Extraction:
    """Extract every patient, in parallel inside `compute_on`, reusing the results in the folder `cache`.

    Raises InputError if all patients fail, or if more than one and more than the share `max_failed` do: those left
    would no longer stand for the cohort.
    """
    settings = resolve_settings(settings)
    check_request(habitats, settings, engine)
    if not scans:
        raise InputError(NO_SCANS)
    sequences = sequences_used(settings, dict.fromkeys(name for scan in scans.values() for name in scan.images))
    jobs = [absolute_scan(scan) for scan in scans.values()]
    work = partial(_attempt, sequences, habitats, settings, engine, cache and Path(cache).absolute())
    attempts = dict(zip(scans, parallel_map(work, jobs, "Extracting features"), strict=True))
    dimensions = _keep_commonest_dimensions(attempts)
    failures = _series({patient: each.failure for patient, each in attempts.items() if each.failure}, "reason")
    refuse_many_failures(failures.to_dict().items(), len(scans), max_failed=max_failed)
    done = {patient: each.record for patient, each in attempts.items() if not each.failure}
    index = pd.Index(done, name="patient")
    notes = [(patient, note) for patient, each in attempts.items() for note in dict.fromkeys(each.record.notes)]
    notes += _duplicates(attempts) + ([] if settings["setting"]["resampledPixelSpacing"] else _odd_voxels(done))
    return Extraction(
        features=pd.DataFrame(
            np.stack([record.values for record in done.values()]),
            index,
            feature_names(settings, sequences, habitats, dimensions),
        ),
        volumes=pd.DataFrame([record.volumes for record in done.values()], index),
        failures=failures,
        notes=pd.DataFrame(notes, columns=["patient", "note"]),
        thumbnails={patient: each.record.thumbnail for patient, each in attempts.items() if each.record.thumbnail},
        input_hashes=_series({patient: each.content for patient, each in attempts.items() if each.content}, "sha256"),
        cached=sum(each.cached for each in attempts.values()),
        dimensions=dimensions,
    )


def _series(values: dict[str, str], name: str) -> pd.Series:
    return pd.Series(values, name=name, dtype=object).rename_axis("patient")


def _attempt(
    sequences: list[str], habitats: Habitats, settings: Settings, engine: str, cache: Path | None, scan: Scan
) -> _Attempt:
    attempt = _Attempt()
    try:
        require_sequences(scan, sequences)
        scan = replace(scan, images={name: scan.images[name] for name in sequences})
        inputs = store.hashed_inputs(scan)
        attempt.content = hashlib.sha256("".join(content for _, content, _ in inputs).encode()).hexdigest()
        entry = cache and store.entry_path(cache, inputs, habitats, settings, engine)
        if entry and (saved := store.load(entry)):
            return replace(attempt, record=saved, cached=True)
        measure(scan, habitats, settings, engine, attempt.record, draw=True)
    except Exception as error:
        return replace(attempt, failure=failure_reason(error, "Extraction", scan.mask.path))
    if entry:
        store.save(attempt.record, entry)
    return attempt


def _keep_commonest_dimensions(attempts: dict[str, _Attempt]) -> int:
    """Fail the 2D patients of a 3D cohort, or the reverse: their features are not comparable."""
    counts = Counter(each.record.dimensions for each in attempts.values() if not each.failure)
    dimensions = 2 if counts[2] > counts[3] else 3
    for each in attempts.values():
        if not each.failure and each.record.dimensions != dimensions:
            each.failure = f"The images are {each.record.dimensions}D, and most patients' are {dimensions}D."
    return dimensions


def _odd_voxels(done: dict[str, Record]) -> list[tuple[str, str]]:
    spacings = np.array([record.spacing for record in done.values()])
    usual = np.median(spacings, axis=0)
    return [
        (
            patient,
            f"Voxels are {spacing.round(2).tolist()} mm, and the cohort's median is {usual.round(2).tolist()}. "
            "Texture depends on voxel size: consider `resampledPixelSpacing`.",
        )
        for patient, spacing in zip(done, spacings, strict=True)
        if not np.allclose(spacing, usual, rtol=0.2)
    ]


def _duplicates(attempts: dict[str, _Attempt]) -> list[tuple[str, str]]:
    owners = defaultdict(list)
    for patient, each in attempts.items():
        if not each.failure:
            owners[each.content, each.record.values.tobytes()].append(patient)
    return [
        (patient, f"The image and mask files are the same as those of patient {first}.")
        for first, *others in owners.values()
        for patient in others
    ]
