"""Image files as LPS volumes. Errors name the file, never its folder, since they reach the report."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gliomics.core.errors import InputError
from gliomics.core.files import file_hash, is_dicom_file
from gliomics.core.scans import ImageSource
from gliomics.imaging.dicom.files import dicom_files
from gliomics.imaging.dicom.series import series_header, series_voxels
from gliomics.imaging.volume import Grid, Volume

# A 0.5 mm whole head has about 100 million voxels.
MAX_VOXELS = 2**28
# The cosine between two axes: rounding in a header stays far below this, and a tilt of one degree is above.
MAX_SKEW = 0.01
NIFTI = (".nii", ".nii.gz")
PICTURES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp")
# Besides DICOM, only formats of one file, since the cache must see all of an image's content.
FORMATS = (*NIFTI, ".nrrd", ".mha", *PICTURES)


@dataclass(frozen=True)
class Header:
    """The grid as stored, and the number of colour channels or 4D volumes."""

    grid: Grid
    channels: int
    colour: bool


def has_ending(path: Path, endings: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(endings)


def is_series(path: Path) -> bool:
    """Whether `path` is read as DICOM."""
    return path.is_dir() or (not has_ending(path, FORMATS) and is_dicom_file(path))


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's DICOM files whatever their names."""
    hashes = []
    for file in dicom_files(path):
        with require_file(file):
            hashes.append(file_hash(file))
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest() if path.is_dir() else hashes[0]


def read_header(source: ImageSource) -> Header:
    """Read and check a header, without touching the voxels."""
    path = source.path
    size, spacing, origin, direction, colours = _stored_header(source)
    channels = math.prod(size[3:]) * colours
    if (voxels := math.prod(size) * colours) > MAX_VOXELS:
        raise InputError(f"{path.name} has {voxels:,} voxels, and the limit is {MAX_VOXELS:,}. Crop or resample it.")
    if source.channel is not None and not 0 <= source.channel < channels:
        raise InputError(f"{path.name} has {channels} channel(s), numbered from 0, so no channel {source.channel}.")
    if source.channel is None and channels > colours:
        raise InputError(f"{path.name} holds {channels} volumes. Pick one with `channel` (from 0) in cohort.yml.")
    shape = (*size, 1, 1)[:3]
    if source.spacing is not None:
        if not (2 if shape[2] == 1 else 3) <= len(source.spacing) <= 3:
            raise InputError(f"{path.name}: `spacing` needs one value per axis, and has {len(source.spacing)}.")
        spacing = np.array([*source.spacing, *spacing[len(source.spacing) :]], dtype=float)
    if not (np.isfinite([*spacing, *origin, *direction.ravel()]).all() and (spacing > 0).all()):
        raise InputError(f"{path.name} has no valid geometry (spacing {spacing.tolist()}). Export it again.")
    grid = Grid(shape[::-1], spacing[::-1], origin, _orthonormal(direction, path)[:, ::-1])
    return Header(grid, channels, colours > 1)


def read_grid(source: ImageSource) -> Grid:
    """The grid that `read_volume` would give, from the header alone."""
    return read_header(source).grid.in_lps()[0]


def read_volume(source: ImageSource) -> Volume:
    """The chosen channel in its stored type, NaN kept, with axes in LPS order. A 2D image has one slice."""
    header, path = read_header(source), source.path
    if is_series(path):
        voxels = series_voxels(source)
    else:
        with require_file(path):
            voxels = _nifti_voxels(path) if has_ending(path, NIFTI) else _itk_voxels(path)
    if voxels.dtype.kind not in "iuf":
        raise InputError(f"{path.name} holds {voxels.dtype} values. Save the magnitude image.")
    channels = voxels.reshape(header.channels, *header.grid.shape)
    # Grey pictures are often saved as three equal colours, with or without opacity.
    if source.channel is None and header.colour and not (channels[1:3] == channels[0]).all():
        raise InputError(f"{path.name} has {len(channels)} different channels. Pick one with `channel` (from 0).")
    return Volume(channels[source.channel or 0], header.grid).in_lps()


def mask_source(mask: ImageSource, image: ImageSource) -> ImageSource:
    """The mask, given the image's corrected spacing if their headers agree and it has none of its own."""
    if mask.spacing is None and image.spacing is not None and not is_series(mask.path):
        stored = read_header(replace(image, spacing=None)).grid
        if read_header(mask).grid.matches(stored):
            return replace(mask, spacing=image.spacing)
    return mask


@contextmanager
def require_file(path: Path) -> Iterator[None]:
    """Turn a failure to find or read `path` into a message for the user."""
    if not path.is_file():
        raise InputError(f"{path.name} is missing. Check its path in cohort.yml.")
    try:
        yield
    except Exception as error:  # Each reader has error types of its own, and their text holds the full path.
        raise InputError(f"{path.name} cannot be read: it is truncated, damaged or locked. Copy it again.") from error


def _stored_header(source: ImageSource) -> tuple[tuple[int, ...], np.ndarray, np.ndarray, np.ndarray, int]:
    path = source.path
    if is_series(path):
        return series_header(source)
    if path.exists() and not has_ending(path, FORMATS):
        formats = ", ".join(FORMATS)
        raise InputError(f"{path.name} is not in a format that can be read. Give DICOM, or one of {formats}.")
    with require_file(path):
        return (_nifti_header if has_ending(path, NIFTI) else _itk_header)(path)


def _orthonormal(direction: np.ndarray, path: Path) -> np.ndarray:
    skew = np.abs(direction.T @ direction - np.eye(3)).max()
    if skew > MAX_SKEW:
        raise InputError(
            f"{path.name} has sheared axes, {np.degrees(np.arcsin(min(skew, 1))):.1f} degrees from square, "
            "as after a gantry tilt or an affine registration. Resample it to a square grid."
        )
    # A header's rounding is kept, as in ITK: it decides where a resampled point halfway between two voxels goes.
    if skew < 1e-6:
        return direction
    left, _, right = np.linalg.svd(direction)
    return left @ right


def _nifti_header(path: Path) -> tuple[tuple[int, ...], np.ndarray, np.ndarray, np.ndarray, int]:
    import nibabel

    header: Any = nibabel.load(path).header
    to_mm = {1: 1000.0, 3: 0.001}.get(int(header["xyzt_units"]) & 7, 1.0)
    stated = np.abs(header["pixdim"][1:4]).astype(float)
    placed = header["sform_code"] or header["qform_code"]
    affine = np.diag([-1, -1, 1]) @ header.get_best_affine()[:3] if placed else np.eye(3, 4) * [*stated, 0]
    lengths = np.linalg.norm(affine[:, :3], axis=0)
    # The stated spacing has less rounding than an oblique affine, but some tools leave it out of date.
    spacing = stated if np.allclose(stated, lengths, rtol=1e-3) else lengths
    colours = len(header.get_data_dtype().names or "1")
    return header.get_data_shape(), spacing * to_mm, affine[:, 3] * to_mm, affine[:, :3] / lengths, colours


def _nifti_voxels(path: Path) -> np.ndarray:
    import nibabel
    from isal import igzip

    stored: Any = nibabel.load(path).dataobj  # type: ignore[attr-defined]
    voxels = np.empty(stored.shape[::-1], stored.dtype)
    raw = voxels.reshape(-1).view(np.uint8).data
    with igzip.open(path) if has_ending(path, (".gz",)) else path.open("rb") as stream:
        stream.read(stored.offset)
        # In pieces that stay in the processor's cache, this takes half as long as nibabel's single read.
        if sum(stream.readinto(raw[start : start + 2**18]) for start in range(0, len(raw), 2**18)) < len(raw):
            raise EOFError
        stream.read(1)  # Reaching the end makes gzip verify its checksum.
    voxels = nibabel.volumeutils.apply_read_scaling(voxels, stored.slope, stored.inter)
    return np.stack([voxels[colour] for colour in voxels.dtype.names]) if voxels.dtype.names else voxels


def _itk_header(path: Path) -> tuple[tuple[int, ...], np.ndarray, np.ndarray, np.ndarray, int]:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    stored = reader.GetDimension()
    axes = min(stored, 3)
    spacing, origin, direction = np.ones(3), np.zeros(3), np.eye(3)
    if not has_ending(path, PICTURES):  # A picture's resolution is for printing, and says nothing of the patient.
        spacing[:axes], origin[:axes] = reader.GetSpacing()[:axes], reader.GetOrigin()[:axes]
        direction[:axes, :axes] = np.reshape(reader.GetDirection(), (stored, stored))[:axes, :axes]
    return reader.GetSize(), spacing, origin, direction, reader.GetNumberOfComponents()


def _itk_voxels(path: Path) -> np.ndarray:
    import SimpleITK as sitk

    image = sitk.ReadImage(str(path))
    voxels = sitk.GetArrayFromImage(image)
    return np.moveaxis(voxels, -1, 0) if image.GetNumberOfComponentsPerPixel() > 1 else voxels
