"""Help with segmentation: seeded region growing within thresholds, for enhancing tumour and oedema."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path
from gliomics.core.scans import ImageSource
from gliomics.imaging.alignment import blurred
from gliomics.imaging.intensities import tissue_values
from gliomics.imaging.reading import read_volume
from gliomics.imaging.volume import Volume

Point = Sequence[float]

SMOOTHING_MM = 0.7
SEED_MM = 2
THRESHOLD_SDS = 2.5
MAX_ML = 500


def grow_region(
    image: Volume,
    seeds: Sequence[Point],
    lower: float | None = None,
    upper: float = np.inf,
    *,
    bridge_mm: float = 0,
    reach_mm: float = 60,
    outside: np.ndarray | None = None,
) -> Volume:
    """The voxels from `lower` to `upper` that are joined to a seed, face to face, within `reach_mm` of one.

    Seeds are points (x, y, z) in LPS millimetres. Without `lower`, the threshold is 2.5 robust SDs above the tissue's
    median, kept between a quarter and half of the way from there to the level around the seeds. The region does not
    cross a neck whose radius is below `bridge_mm`, nor enter the voxels set in `outside`. The image is smoothed first,
    by a Gaussian of 0.7 mm.
    """
    grid = image.grid
    points = np.array(seeds, dtype=float)
    if points.ndim != 2 or points.shape[1] != 3:
        raise InputError(f"Give the seeds as a list of points, such as [(-31.5, 12, 40)]. Found {seeds}.")
    places = np.rint(grid.indices(points)).astype(int)
    if (beyond := ((places < 0) | (places >= grid.shape)).any(axis=1)).any():
        raise InputError(f"The seed {points[beyond][0].tolist()} lies outside the image ({grid}). Seeds are in LPS mm.")
    axes = np.ogrid[tuple(slice(size) for size in grid.shape)]
    squares: list = [
        sum(np.float32((axis - at) * mm) ** 2 for axis, at, mm in zip(axes, place, grid.spacing, strict=True))
        for place in places
    ]
    distance = np.sqrt(np.minimum.reduce(squares))
    smooth = blurred(image.holding(np.nan_to_num(image.array, posinf=0, neginf=0)), SMOOTHING_MM)
    if lower is None:
        values = tissue_values(image)[0]
        level, tissue = np.median(smooth[distance <= SEED_MM]), np.median(values)
        if level <= tissue:
            raise InputError("The seeds are no brighter than the brain. Move them into the lesion, or give `lower`.")
        spread = 1.4826 * np.median(np.abs(values - tissue))
        lower = float(tissue + np.clip(THRESHOLD_SDS * spread, (level - tissue) / 4, (level - tissue) / 2))
    allowed = (smooth >= lower) & (smooth <= upper) & (distance <= reach_mm)
    allowed &= True if outside is None else ~outside
    ball = _ball(bridge_mm, grid.spacing)
    parts, _ = ndimage.label(ndimage.binary_opening(allowed, ball))
    seeded = np.unique(parts[distance <= SEED_MM])
    if not seeded.any():
        raise InputError(f"No region from {lower:.4g} to {upper:.4g} holds a seed. Move the seeds, or the thresholds.")
    region = np.isin(parts, seeded[seeded > 0])
    if (millilitres := region.sum() * grid.voxel_ml) > MAX_ML:
        raise InputError(
            f"The region leaked, to {millilitres:.0f} mL. Raise `lower` above {lower:.4g}, or `bridge_mm`."
        )
    return image.holding(region)


def grow_habitats(
    t1ce: str | Path,
    t2: str | Path,
    enhancing_seeds: Sequence[Point],
    edema_seeds: Sequence[Point],
    out: str | Path,
    *,
    enhancing_lower: float | None = None,
    edema_lower: float | None = None,
) -> dict[str, float]:
    """Write a draft mask to the new file `out`, with 4 for enhancing tumour and 2 for oedema; return their mL.

    `t2` is a T2 or FLAIR image on the grid of `t1ce`. The oedema leaves out the enhancing tumour and what it encloses.
    A tumour that does not enhance has no `enhancing_seeds`.
    """
    import SimpleITK as sitk

    if Path(out).exists():
        raise InputError(f"{Path(out).name} exists, and may hold corrections. Choose another name, or delete it.")
    contrast, fluid = (read_volume(ImageSource(Path(path))) for path in (t1ce, t2))
    if not contrast.grid.matches(fluid.grid):
        raise InputError("The two images are on different grids. Register them, or use `grow_region` on each.")
    enhancing = np.zeros(contrast.grid.shape, bool)
    if len(enhancing_seeds):
        enhancing = grow_region(contrast, enhancing_seeds, enhancing_lower, bridge_mm=1).array
    core = np.array([ndimage.binary_fill_holes(plane) for plane in enhancing])
    edema = grow_region(fluid, edema_seeds, edema_lower, bridge_mm=2, outside=core).array
    with atomic_path(Path(out)) as scratch:
        sitk.WriteImage(contrast.holding(np.uint8(4) * enhancing + np.uint8(2) * edema).to_itk(), str(scratch), True)
    millilitres = contrast.grid.voxel_ml
    return {"enhancing": int(enhancing.sum()) * millilitres, "edema": int(edema.sum()) * millilitres}


def _ball(mm: float, spacing: np.ndarray) -> np.ndarray:
    offsets = np.meshgrid(*(np.arange(-(mm // side), mm // side + 1) * side for side in spacing), indexing="ij")
    return np.linalg.norm(offsets, axis=0) <= mm + 1e-6
