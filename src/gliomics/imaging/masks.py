"""Tumour masks: their labels, and their place on an image's grid."""

from collections.abc import Mapping, Sequence

import numpy as np

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource
from gliomics.imaging.reading import PICTURES, has_ending, read_volume
from gliomics.imaging.volume import Grid, Volume, bounding_box

# Each habitat's label numbers or segment names, as the user gives them; and its labels in an array.
Habitats = Mapping[str, Sequence[int | str]]
Labels = Mapping[str, Sequence[int]]

MAX_LABELS = 32
# How far a stored label may be from a whole number, and what share of a tumour may lie beyond the image.
ROUNDING = 0.01
MAX_OUTSIDE = 0.01
MAX_OUTSIDE_BRAIN = 0.25
RESAMPLED = "was resampled by nearest neighbour to the image's grid"


class EmptyMask(InputError):
    """Nothing is drawn in a mask file."""


class RegionTooSmall(Exception):
    """A habitat has no features. The message completes "Habitat X ..."."""


def read_mask(source: ImageSource, habitats: Labels, notes: list[str]) -> Volume:
    """A mask's whole-number labels, checked against the habitats. Labels that no habitat names become 0."""
    mask, name = read_volume(source), source.path.name
    array = mask.array
    if array.dtype.kind == "f":
        array = np.nan_to_num(array, posinf=0, neginf=0)
    if not array.any():
        raise EmptyMask(f"The mask {name} is empty. Segment the tumour, or leave this patient out.")
    box = bounding_box(array)
    found = _labels(np.unique(array[box][array[box] != 0]), name)
    named = {label for labels in habitats.values() for label in labels}
    if unnamed := [label for label in found if label not in named]:
        # A spare label beside a missing one is how another labelling scheme looks.
        if named - set(found):
            raise InputError(
                f"The mask {name} has labels {found}, but the habitats are {dict(habitats)}. Label numbers mean "
                f"different tissues in different data sets: say which habitat each of {unnamed} is, under `habitats`."
            )
        notes.append(f"The mask has labels {found}; no habitat names {unnamed}, so those voxels are not used.")
    labels = np.zeros(array.shape, np.min_scalar_type(max(named)))
    inside = np.rint(array[box]) if array.dtype.kind == "f" else array[box]
    labels[box] = inside * select(inside, sorted(named))
    if not labels[box].any():
        raise EmptyMask(f"The mask {name} is empty once its values are rounded. Segment the tumour again.")
    return mask.holding(labels)


def read_brain(source: ImageSource) -> Volume:
    """A brain mask's non-zero voxels, whichever labels they have."""
    mask = read_volume(source)
    array = np.nan_to_num(mask.array, posinf=0, neginf=0)
    if not array.any():
        raise EmptyMask(f"The brain mask {source.path.name} is empty. Draw it again.")
    _labels(np.unique(array[array != 0]), source.path.name)
    return mask.holding((np.abs(array) > ROUNDING).view(np.uint8))


def brain_on(brain: Volume, tumour: Volume) -> np.ndarray:
    """The brain on the tumour's grid, with all the tumour: brain extraction tends to cut it at the skull."""
    inside, drawn = region_on(brain, tumour.grid), tumour.array != 0
    if (outside := np.count_nonzero(drawn & ~inside) / (np.count_nonzero(drawn) or 1)) > MAX_OUTSIDE_BRAIN:
        raise InputError(f"{outside:.0%} of the tumour lies outside the brain. Check both masks.")
    return inside | drawn


def region_on(region: Volume, grid: Grid) -> np.ndarray:
    """Whether each voxel's nearest neighbour in `region` is set."""
    return (region.array if region.grid.matches(grid) else region.resampled(grid)) != 0


def _labels(values: np.ndarray, name: str) -> list[int]:
    rounded = np.rint(values.astype(float))
    whole = np.abs(values - rounded).max() <= ROUNDING
    labels = [int(label) for label in np.unique(rounded[rounded != 0])[: MAX_LABELS + 1]]
    summary = f"{len(values):,} different values from {values[0]:.4g} to {values[-1]:.4g}"
    if not whole and values[0] >= -ROUNDING and values[-1] <= 1 + ROUNDING:
        raise InputError(f"The mask {name} looks like a probability map ({summary}). Apply a threshold, such as 0.5.")
    if len(labels) > MAX_LABELS:
        raise InputError(f"The mask {name} looks like an intensity image ({summary}). Give the segmentation instead.")
    if not whole:
        raise InputError(
            f"The mask {name} has values between labels ({summary}), as after linear interpolation. "
            "Resample the original by nearest neighbour."
        )
    return labels


def select(labels: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
    """Where `labels` holds one of `wanted`. For a few labels this is much faster than `np.isin`."""
    return np.logical_or.reduce([labels == label for label in wanted])


def check_pairing(mask: ImageSource, mask_grid: Grid, image: ImageSource, image_grid: Grid) -> None:
    """Refuse, from the headers alone, a mask that cannot be placed on the image."""
    if mask_grid.matches(image_grid):
        return
    if any(has_ending(source.path, PICTURES) and source.spacing is None for source in (mask, image)):
        raise InputError(
            f"The mask {mask.path.name} ({mask_grid}) differs from {image.path.name} ({image_grid}), and a picture "
            "has no position to align them by. Save both on one grid."
        )
    corners = image_grid.indices(mask_grid.points(mask_grid.corners()))
    if ((corners.max(axis=0) < -0.5) | (corners.min(axis=0) > np.array(image_grid.shape) - 0.5)).any():
        raise _outside("The mask lies", mask_grid, image.path.name, image_grid)


def align(mask: Volume, grid: Grid, name: str, notes: list[str]) -> Volume:
    """The mask on the grid of image `name`, by nearest neighbour in physical space."""
    if mask.grid.matches(grid):
        return Volume(mask.array, grid)
    tumour = mask.crop(bounding_box(mask.array))
    indices = grid.indices(tumour.grid.points(np.argwhere(tumour.array)))
    outside = ((indices < -0.501) | (indices > np.array(grid.shape) - 0.499)).any(axis=1).mean()
    if outside > MAX_OUTSIDE:
        raise _outside(f"{outside:.0%} of the tumour lies", mask.grid, name, grid)
    array = mask.resampled(grid)
    if not array.any():
        raise InputError(f"No tumour is left of the mask ({mask.grid}) on the grid of {name} ({grid}).")
    notes.append(f"The mask ({mask.grid}) {RESAMPLED} ({grid}).")
    return Volume(array, grid)


def _outside(what: str, mask: Grid, name: str, image: Grid) -> InputError:
    return InputError(f"{what} outside {name}. Mask: {mask}. Image: {image}. Register the mask to the image.")


def largest_slice(labels: np.ndarray) -> int:
    """The axial slice of largest tumour area; of equal ones, the most inferior."""
    return int(np.argmax([np.count_nonzero(plane) for plane in labels]))


def require_size(region: np.ndarray, setting: Mapping) -> np.ndarray:
    """The region, unless it is too small to have features."""
    voxels = np.count_nonzero(region)
    if voxels == 0:
        raise RegionTooSmall("is absent")
    if voxels <= max(2, setting["minimumROISize"] or 0):
        raise RegionTooSmall(f"has only {voxels} voxel{'s' * bool(voxels > 1)}")
    if (spanned := sum(side.stop - side.start > 1 for side in bounding_box(region))) < setting["minimumROIDimensions"]:
        raise RegionTooSmall(f"extends along only {spanned} of the axes")
    return region
