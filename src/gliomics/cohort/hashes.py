"""The hashes of a cohort's files, which tie a result to the data behind it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from gliomics.cohort.manifest import Manifest
from gliomics.cohort.manifest_file import NAME
from gliomics.core.files import file_hash
from gliomics.core.scans import ImageSource, Scan, gradient_paths


def hash_inputs(
    folder: Path,
    manifest: Manifest,
    scans: dict[str, Scan],
    second_masks: dict[str, ImageSource],
    visits: dict[str, list[Path]],
) -> dict[str, str]:
    """One SHA-256 for each table, and one for all the patients' images of each kind."""
    hashes = {"manifest": file_hash(folder / NAME)}
    hashes |= {role: file_hash(file.path(folder)) for role, file in manifest.files().items()}
    images = {
        "images": {patient: [source.path for _, source in scan.sources()] for patient, scan in scans.items()},
        "second_mask": {patient: [mask.path] for patient, mask in second_masks.items()},
        "diffusion": {patient: _with_gradients(paths) for patient, paths in visits.items()},
    }
    return hashes | {role: _combined(paths) for role, paths in images.items() if paths}


def _with_gradients(series: list[Path]) -> list[Path]:
    return [file for path in series for file in (path, *gradient_paths(path)) if file.is_file()]


def _combined(paths: dict[str, list[Path]]) -> str:
    digest = hashlib.sha256()
    for patient, own in paths.items():
        files = [file for path in dict.fromkeys(own) for file in _files(path)]
        digest.update("".join([patient, *map(file_hash, files)]).encode())
    return digest.hexdigest()


def _files(path: Path) -> Iterable[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
