"""The DICOM files in a folder, and their headers."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gliomics.core.errors import InputError
from gliomics.core.files import is_dicom_file

# A whole examination with perfusion and diffusion has a few thousand.
MAX_FILES = 20_000
SEGMENTATIONS = ("SEG", "RTSTRUCT")


def dicom_files(path: Path) -> list[Path]:
    """The file itself, or the DICOM files at any depth of the folder, without hidden ones."""
    if not path.exists():
        raise InputError(f"{path.name} is missing. Check its path in cohort.yml.")
    if not path.is_dir():
        return [path]
    found = []
    for count, file in enumerate(path.rglob("[!.]*")):
        if count == MAX_FILES:
            raise InputError(f"{path.name} holds over {MAX_FILES:,} files. Give the folder of one series.")
        if file.is_file() and file.name.upper() != "DICOMDIR" and is_dicom_file(file):
            found.append(file)
    if not found:
        raise InputError(f"The folder {path.name} holds no DICOM file. Check its path, and unpack any archive.")
    return sorted(found)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """pydicom's warnings, log and errors quote the values of tags, so none is passed on."""
    logging.getLogger("pydicom").disabled = True
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except InputError:
            raise
        except Exception:
            name = "/".join(file.parts[-2:])
            raise InputError(f"{name} cannot be read: it is truncated, damaged or locked. Copy it again.") from None


def headers(path: Path) -> dict[Path, Any]:
    """Each file's tags, without its pixels. Of two copies of a file, the first is kept."""
    import pydicom

    found: dict[tuple, tuple[Path, Any]] = {}
    for file in dicom_files(path):
        with reading(file):
            header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            found.setdefault((header.SOPInstanceUID, header.Modality, header.get("InstanceNumber")), (file, header))
    return dict(found.values())
