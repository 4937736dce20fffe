"""A voxel array and its place in the patient."""

from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any

import numpy as np

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Grid:
    """Voxel `index` lies at `origin + direction @ (spacing * index)`, in LPS millimetres.

    `shape`, `spacing` and the columns of `direction` follow the array's axes: (z, y, x), or (y, x) for a plane.
    """

    shape: tuple[int, ...]
    spacing: np.ndarray
    origin: np.ndarray
    direction: np.ndarray

    def __str__(self) -> str:
        size, spacing = "x".join(map(str, self.shape[::-1])), "x".join(f"{mm:.4g}" for mm in self.spacing[::-1])
        corners = self.points(self.corners())
        spans = zip("xyz", corners.min(axis=0), corners.max(axis=0), strict=False)
        return f"{size} voxels of {spacing} mm, spanning " + ", ".join(
            f"{a} {lo:.1f} to {hi:.1f}" for a, lo, hi in spans
        )

    @property
    def voxel_ml(self) -> float:
        return float(self.spacing.prod()) / 1000

    def points(self, indices: np.ndarray) -> np.ndarray:
        return self.origin + (indices * self.spacing) @ self.direction.T

    def indices(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.direction / self.spacing

    def corners(self) -> np.ndarray:
        return np.array(list(product(*[(0, size - 1) for size in self.shape])))

    def matches(self, other: "Grid") -> bool:
        """Whether the same voxels lie within a tenth of a voxel of each other, as after a header's rounding."""
        corners = self.corners()
        return self.shape == other.shape and bool(np.abs(other.indices(self.points(corners)) - corners).max() < 0.1)

    def in_lps(self) -> tuple["Grid", tuple[int, ...], tuple[int, ...]]:
        """This grid with axes nearest to superior, posterior and left; the axis order, then flips, that give it."""
        order = max(permutations(range(3)), key=lambda axes: np.abs(self.direction[(2, 1, 0), axes]).sum())
        axes = list(order)
        shape, signs = np.array(self.shape)[axes], np.where(self.direction[(2, 1, 0), order] < 0, -1, 1)
        turned = Grid(tuple(shape.tolist()), self.spacing[axes], self.origin, self.direction[:, axes])
        # Summed in ITK's order, since resampling feels the last bit.
        origin = sum((turned.direction * turned.spacing * np.where(signs < 0, shape - 1, 0)).T[::-1], self.origin)
        flips = tuple(np.flatnonzero(signs < 0).tolist())
        return replace(turned, origin=origin, direction=turned.direction * signs), order, flips


@dataclass(frozen=True)
class Volume:
    """An image or a mask on its grid."""

    array: np.ndarray
    grid: Grid

    def holding(self, array: np.ndarray) -> "Volume":
        return Volume(array, self.grid)

    def crop(self, box: Box) -> "Volume":
        array = self.array[box]
        origin = self.grid.points(np.array([side.start for side in box]))
        return Volume(array, replace(self.grid, shape=array.shape, origin=origin))

    def in_lps(self) -> "Volume":
        """The same voxels, with axes nearest to superior, posterior and left."""
        grid, order, flips = self.grid.in_lps()
        array = np.flip(self.array.transpose(order), flips)
        return Volume(np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("=")), grid)

    def plane(self, axis: int, index: int) -> "Volume":
        """One slice, as a 2D image."""
        array = self.array[(slice(None),) * axis + (index,)]
        return Volume(array, Grid(array.shape, np.delete(self.grid.spacing, axis), np.zeros(2), np.eye(2)[::-1]))

    def to_itk(self) -> Any:
        import SimpleITK as sitk

        image = sitk.GetImageFromArray(self.array.view(np.uint8) if self.array.dtype == bool else self.array)
        image.SetSpacing(self.grid.spacing[::-1].tolist())
        image.SetOrigin(self.grid.origin.tolist())
        image.SetDirection(self.grid.direction[:, ::-1].ravel().tolist())
        return image

    def resampled(self, grid: Grid, interpolator: str = "sitkNearestNeighbor") -> np.ndarray:
        """The voxels on another grid, by one of SimpleITK's interpolators; 0 outside."""
        import SimpleITK as sitk

        image, reference = self.to_itk(), Volume(np.zeros(grid.shape, np.uint8), grid).to_itk()
        return sitk.GetArrayFromImage(sitk.Resample(image, reference, sitk.Transform(), getattr(sitk, interpolator)))


def bounding_box(array: np.ndarray) -> Box:
    """The smallest box that holds every non-zero voxel. There must be one."""
    box = []
    for _ in range(array.ndim):
        found = np.flatnonzero(array.reshape(len(array), -1).any(axis=1))
        box.append(slice(int(found[0]), int(found[-1]) + 1))
        array = np.asarray(array[box[-1]].any(axis=0))
    return tuple(box)


def widen(box: Box, margin: int, shape: tuple[int, ...]) -> Box:
    """The box with `margin` more voxels on each side, as far as the image goes."""
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, size)) for side, size in zip(box, shape, strict=True)
    )
