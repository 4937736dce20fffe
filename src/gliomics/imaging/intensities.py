"""An image's intensities before any filter: missing voxels, standardisation, and whether its bins make sense."""

from collections.abc import Mapping

import numpy as np

from gliomics.core.errors import InputError
from gliomics.imaging.settings import MAX_GREY_LEVELS
from gliomics.imaging.volume import Box, Volume

# A voxel is dark below this share of the median of the above-average voxels, as air and bone are.
DARK = 0.2
# A stripped brain has few dark voxels, and is smaller than a head. docs/features.md has the measured margins.
MAX_DARK_IN_BRAIN = 0.12
MAX_BRAIN_ML = 2400


def tissue_values(image: Volume) -> tuple[np.ndarray, bool]:
    """The values of the brain, or of the head without air and bone; and whether the image has its skull."""
    array = image.array
    corners = array[tuple(image.grid.corners().T)]
    # An image that was z-scored before has a background that is constant, but not 0.
    background = corners[0] if (corners == corners[0]).all() and corners[0] < 0 else 0
    values = array[array != background]
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
    if values.size == 0 or values.min() == values.max():
        raise InputError("The image is blank, so it cannot be standardised.")
    too_large = values.size * image.grid.voxel_ml > MAX_BRAIN_ML
    mean = values.mean(dtype=float)
    if background or np.count_nonzero(values < 0) > values.size / 4:  # Not magnitudes, so nothing counts as dark.
        return values, bool(too_large)
    bright = values[values >= mean]
    dark = values < DARK * np.median(bright)
    has_skull = bool(too_large or dark.mean() > MAX_DARK_IN_BRAIN)
    return (values[~dark] if has_skull else values), has_skull


def z_scale(image: Volume, over: str, notes: list[str], brain: np.ndarray | None = None) -> tuple[float, float]:
    """The mean, and one over the SD, of the brain or foreground. The mask `brain` saves telling them apart."""
    if brain is not None and (over == "brain" or not image.array[~brain].any()):
        # Exact zeros are brain beyond the field of view.
        values, has_skull = image.array[brain & np.isfinite(image.array) & (image.array != 0)], False
    else:
        values, has_skull = tissue_values(image)
    if has_skull and over == "brain":
        raise InputError(
            "The image shows a head with its skull or the air around it, so it cannot be z-scored over the brain. "
            "Strip the skull, give its mask with `brain` in cohort.yml, or set `standardize` to `foreground`, as with "
            "lgg_pfs.features.preset=lgg_pfs,lgg_pfs.features.standardize=foreground in --params."
        )
    if has_skull:
        notes.append("The skull is present, so intensities were z-scored over the head.")
    spread = values.std(dtype=float) if values.size else 0
    if spread == 0:
        raise InputError("The image has one intensity throughout, so it cannot be standardised.")
    # At single precision these two scale whole numbers without rounding, so no voxel slips across a bin's edge.
    return float(np.float32(values.mean(dtype=float))), float(np.float32(1 / spread))


def normalise(image: Volume, finite: np.ndarray | None, setting: Mapping) -> Volume:
    """pyradiomics' `normalize`: a z-score over every voxel, background included, then clipped and scaled."""
    array = image.array.astype(float)
    values = array.ravel() if finite is None else array[finite]
    total, count = values.sum(), values.size
    variance = (np.square(values).sum() - total * total / count) / (count - 1)
    if variance <= 0:
        raise InputError("The image is blank, so it cannot be normalised.")
    array -= total / count
    array *= 1 / np.sqrt(variance)
    if limit := setting["removeOutliers"]:
        array.clip(-limit, limit, out=array)
    array *= setting["normalizeScale"]
    return image.holding(array)


def fill_missing(array: np.ndarray, finite: np.ndarray, near: Box) -> np.ndarray:
    """Give NaN and infinite voxels in `near` their nearest value, so that filters do not spread them; 0 elsewhere."""
    from scipy.ndimage import distance_transform_edt

    filled = np.where(finite, array, 0)
    if finite[near].any() and not finite[near].all():
        nearest = distance_transform_edt(~finite[near], return_distances=False, return_indices=True)
        filled[near] = filled[near][tuple(nearest)]
    return filled


def check_bin_width(low: float, high: float, width: float, *, may_be_flat: bool = False) -> None:
    """Refuse a width that leaves too many grey levels, or that exceeds the whole range, before any is allocated."""
    levels = int(high // width - low // width) + 1
    if levels > MAX_GREY_LEVELS or (high - low < width and not may_be_flat):
        raise InputError(
            f"A bin width of {width:g} leaves {levels:,} grey level{'s' * (levels > 1)} for intensities from {low:.4g} "
            f"to {high:.4g}. The range must span from one bin to {MAX_GREY_LEVELS:,}: "
            "change `binWidth`, or use `binCount`."
        )
