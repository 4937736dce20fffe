"""Resampling and resegmentation of one region, on the grid and by the rules that pyradiomics uses."""

from dataclasses import replace

import numpy as np

from gliomics.core.errors import InputError
from gliomics.imaging.reading import MAX_VOXELS
from gliomics.imaging.volume import Volume, bounding_box, widen


def regrid(image: Volume, region: np.ndarray, setting: dict, *, intensities: bool) -> tuple[Volume, np.ndarray]:
    """The image and region after `resampledPixelSpacing` or `preCrop`: both keep `padDistance` voxels round it."""
    box, old = bounding_box(region), image.grid
    spacing = old.spacing
    if setting["resampledPixelSpacing"] and setting["interpolator"]:
        wanted = np.array(setting["resampledPixelSpacing"][::-1])
        if len(wanted) != region.ndim:
            raise InputError(f"`resampledPixelSpacing` has {len(wanted)} values, but the image is {region.ndim}D.")
        is_thin = np.array([side.stop - side.start == 1 for side in box])
        spacing = np.where((wanted == 0) | is_thin, old.spacing, wanted)
    if np.allclose(old.spacing, spacing):
        box = widen(box, setting["padDistance"], region.shape)
        return image.crop(box), region[box]
    # The new grid shares the corner of the old one's first voxel.
    ratio = old.spacing / spacing
    starts, stops = np.array([(side.start, side.stop) for side in box]).T
    first = np.maximum(np.floor((starts - 0.5) * ratio - setting["padDistance"]), 0)
    last = np.minimum(np.ceil((stops - 0.5) * ratio + setting["padDistance"]), np.ceil(region.shape * ratio) - 1)
    if (voxels := np.prod(last - first + 1)) > MAX_VOXELS:
        raise InputError(f"`resampledPixelSpacing` would give {voxels:,.0f} voxels, and the limit is {MAX_VOXELS:,}.")
    mask = image.holding(region)
    corner = 0.5 * (spacing - old.spacing) / old.spacing + first / ratio
    origin = np.array(mask.to_itk().TransformContinuousIndexToPhysicalPoint(corner[::-1].tolist()))
    new = replace(old, shape=tuple((last - first + 1).astype(int).tolist()), spacing=spacing, origin=origin)
    region = mask.resampled(new).astype(bool)
    array = image.resampled(new, setting["interpolator"]) if intensities else np.zeros(new.shape)
    return Volume(array, new), region


def resegment(image: Volume, region: np.ndarray, setting: dict) -> np.ndarray:
    """The region's voxels within `resegmentRange`: intensities, shares of the maximum, or SDs from the mean."""
    if not setting["resegmentRange"] or not region.any():
        return region
    values, limits = image.array[region], sorted(setting["resegmentRange"])
    if setting["resegmentMode"] == "relative":
        limits = [values.max() * limit for limit in limits]
    elif setting["resegmentMode"] == "sigma":
        limits = [values.mean() + values.std() * limit for limit in limits]
    low, high = (*limits, np.inf)[:2]
    kept = np.zeros_like(region)
    kept[region] = (values >= low) & (values <= high)
    return kept
