"""A cohort's histogram, CoLlAGe, volume ratio and deep features: in parallel, and cached by content."""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from gliomics.core.files import atomic_path
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import Scan
from gliomics.imaging.batch import absolute_scan
from gliomics.imaging.cache import entry_path
from gliomics.imaging.cohort import Extraction
from gliomics.imaging.masks import Habitats
from gliomics.imaging.supplement import Supplement, measure_supplement, resized, supplement_names, volume_ratios
from gliomics.imaging.vgg import Vgg, deep_names


def extract_supplement(
    scans: Mapping[str, Scan],
    habitats: Habitats,
    extraction: Extraction,
    network: Vgg | None = None,
    cache: Path | None = None,
    label_channel: int | None = None,
) -> pd.DataFrame:
    """Further features for the patients whom `extraction` succeeded with. Every scan has the same sequences."""
    patients = extraction.features.index
    sequences = list(scans[patients[0]].images)
    jobs = [(absolute_scan(scans[patient]), extraction.input_hashes[patient]) for patient in patients]
    work = partial(_supplement, habitats, label_channel, cache and Path(cache).absolute())
    found = parallel_map(work, jobs, "Measuring CoLlAGe")
    values = pd.DataFrame(np.stack([each.values for each in found]), patients, supplement_names(sequences, habitats))
    parts = [volume_ratios(extraction.volumes), values]
    if network is not None:
        # One process holds the network, and uses every core or the GPU. A batch is one patient's sequences, so that
        # their features cannot depend on who else is in the cohort.
        progress = track(found, "Extracting deep features", console=Console(stderr=True))
        rows = np.stack([_deep_row(network, each.patches, cache) for each in progress])
        parts.append(pd.DataFrame(rows.astype(float), patients, deep_names(sequences)))
    return pd.concat(parts, axis=1)


def _supplement(habitats: Habitats, label_channel: int | None, cache: Path | None, job: tuple[Scan, str]) -> Supplement:
    scan, content = job
    inputs = [(role, content, source) for role, source in scan.sources()]
    entry = cache and entry_path(cache, inputs, habitats, {"label_channel": label_channel}, "numba").with_suffix(".npz")
    if not (arrays := _load(entry)):
        measured = measure_supplement(scan, habitats, label_channel)
        _save(arrays := [measured.values, *measured.patches], entry)
    return Supplement(arrays[0], arrays[1:])


def _deep_row(network: Vgg, patches: list[np.ndarray], cache: Path | None) -> np.ndarray:
    images = np.stack([resized(patch) for patch in patches])
    key = hashlib.sha256(network.version.encode() + images.tobytes()).hexdigest()
    entry = cache and Path(cache) / f"{key}.npz"
    if not (arrays := _load(entry)):
        _save(arrays := [network.features(images).ravel()], entry)
    return arrays[0]


def _load(entry: Path | None) -> list[np.ndarray]:
    """Nothing if the entry is absent or damaged, and so has to be computed."""
    if entry is None:
        return []
    try:
        with entry.open("rb") as file, np.load(file) as saved:
            return list(saved.values())
    except (OSError, ValueError, EOFError, BadZipFile):
        return []


def _save(arrays: list[np.ndarray], entry: Path | None) -> None:
    if entry is not None:
        with atomic_path(entry) as scratch, scratch.open("wb") as file:
            np.savez(file, *arrays)
