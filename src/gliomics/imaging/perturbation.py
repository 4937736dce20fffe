"""Masks as another reader might have drawn them."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging.batch import absolute_scan
from gliomics.imaging.drawings import Drawing, read_drawing
from gliomics.imaging.masks import Habitats
from gliomics.imaging.volume import Volume, bounding_box, widen

SHIFT_MM, SMOOTHING_MM = 1.0, 5.0


def perturb(mask: Volume, seed: int) -> Volume:
    """Every border, between habitats too, moved by a smooth random field with an SD of `SHIFT_MM` along each axis."""
    spacing, rng = mask.grid.spacing, np.random.default_rng(seed)
    box = widen(bounding_box(mask.array), int(np.ceil(4 * SHIFT_MM / spacing.min())), mask.array.shape)
    labels = mask.array[box]
    places = np.indices(labels.shape, dtype=np.float32)
    for place, size, mm in zip(places, labels.shape, spacing, strict=True):
        if size > 1:
            field = ndimage.gaussian_filter(rng.standard_normal(labels.shape), SMOOTHING_MM / spacing, mode="wrap")
            place += field * (SHIFT_MM / mm / np.sqrt(np.mean(field**2)))
    moved = np.zeros_like(mask.array)
    moved[box] = ndimage.map_coordinates(labels, places, order=0, mode="nearest")
    return mask.holding(moved)


def perturbed_scans(scans: Mapping[str, Scan], habitats: Habitats, seed: int, folder: Path) -> dict[str, Scan]:
    """The same images with perturbed masks, written to `folder`. A patient whose mask cannot be read is left out."""
    work = partial(_perturbed_scan, habitats, seed, folder.absolute())
    done = parallel_map(work, [absolute_scan(scan) for scan in scans.values()], "Perturbing masks")
    return {patient: scan for patient, scan in zip(scans, done, strict=True) if scan is not None}


def _perturbed_scan(habitats: Habitats, seed: int, folder: Path, scan: Scan) -> Scan | None:
    try:
        layers = read_drawing(scan, habitats, []).layers
        # A NIfTI copy cannot say which series it was drawn on, as DICOM does.
        referenced = {layer.source: scan.images[name] for layer in layers for name in layer.referenced(scan)[:1]}
    except InputError:
        return None
    masks = {name: scan.mask_of(name) for name in habitats}
    labels: dict[str, list[int]] = {}
    for source in dict.fromkeys(layer.source for layer in layers):
        own = [layer for layer in layers if layer.source == source]
        drawing = Drawing(own, [name for name in habitats if _same_file(scan.mask_of(name), source)])
        path = _write_perturbed(drawing.on(source, own[0].labels.grid, []), source, seed, folder)
        masks |= dict.fromkeys(drawing.names, ImageSource(path, drawn_on=source.drawn_on or referenced.get(source)))
        labels |= {name: list(numbers) for name, numbers in drawing.habitats.items()}
    return replace(scan, mask=next(iter(masks.values())), own_masks=masks, labels=labels)


def _same_file(given: ImageSource, read: ImageSource) -> bool:
    """Reading fills in a mask's spacing."""
    return replace(given, spacing=read.spacing) == read


def _write_perturbed(mask: Volume, source: ImageSource, seed: int, folder: Path) -> Path:
    import SimpleITK as sitk

    # Seeded by the mask itself, so that neither the patient's id nor the rest of the cohort matters.
    digest = hashlib.sha256(f"{seed}".encode() + mask.array[bounding_box(mask.array)].tobytes()).hexdigest()
    place = hashlib.sha256(f"{digest}{source.path}".encode()).hexdigest()
    path = folder / f"{place}.nii.gz"
    with atomic_path(path) as scratch:
        sitk.WriteImage(perturb(mask, int(digest, 16)).to_itk(), str(scratch), imageIO="NiftiImageIO")
    return path
