"""Patients' results on disk, under a hash of everything that they depend on."""

import base64
import hashlib
import json
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from gliomics.core.files import atomic_path, file_hash
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging.masks import Habitats
from gliomics.imaging.patient import Record
from gliomics.imaging.reading import content_hash
from gliomics.imaging.settings import Settings


@cache
def engine_version(engine: str) -> list[str]:
    """This package's source and the libraries that touch the numbers, so that no one has to remember a version bump."""
    libraries = ["numpy", "nibabel", "pydicom", "highdicom", "scipy", "pywavelets", "simpleitk", engine]
    return [*map(file_hash, sorted(Path(__file__).parent.rglob("*.py"))), *map(version, libraries)]


def hashed_inputs(scan: Scan) -> list[tuple[str, str, ImageSource]]:
    """The role, content hash and source of each input. One DICOM folder may serve every role, and is hashed once."""
    hashed = cache(content_hash)
    return [(role, hashed(source.path), source) for role, source in scan.sources()]


def entry_path(
    folder: Path, inputs: list[tuple[str, str, ImageSource]], habitats: Habitats, settings: Settings, engine: str
) -> Path:
    """Where the result belongs, given each input's role, content hash and source. Paths and ids play no part."""
    files = [(role, content, source.channel, source.spacing, source.series) for role, content, source in inputs]
    labels = [
        (name, sorted(repr(each if isinstance(each, str) else int(each)) for each in found))
        for name, found in habitats.items()
    ]
    key = json.dumps([files, labels, settings, engine, engine_version(engine)], sort_keys=True)
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"


def save(record: Record, path: Path) -> None:
    plain = {"values": record.values.tolist(), "thumbnail": base64.b64encode(record.thumbnail or b"").decode()}
    with atomic_path(path) as scratch:
        scratch.write_text(json.dumps(asdict(record) | plain))


def load(path: Path) -> Record | None:
    """The saved result, or None if it is absent or damaged, and so has to be computed."""
    try:
        saved = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return Record(**saved | {"values": np.array(saved["values"]), "thumbnail": base64.b64decode(saved["thumbnail"])})
