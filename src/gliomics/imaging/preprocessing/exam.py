"""One patient's images and masks, as they pass through the steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gliomics.core.errors import InputError
from gliomics.core.scans import Scan
from gliomics.imaging.drawings import Layer, read_drawing
from gliomics.imaging.masks import Habitats, brain_on, read_brain, region_on, select
from gliomics.imaging.preprocessing.brain import has_skull, learned_brain, stripped_brain
from gliomics.imaging.preprocessing.grids import moved
from gliomics.imaging.reading import read_grid, read_volume
from gliomics.imaging.volume import Grid, Volume

BRAIN_ML = (600, 2400)


@dataclass
class Region:
    """A mask that moves with the sequence it was drawn on. `drawn_on` has several if the files do not tell which."""

    name: str
    file: str
    voxels: Volume
    drawn_on: list[str]


@dataclass
class Exam:
    """`tumour` may hold several regions for a habitat, or none. `measured` are the sequences that features need."""

    images: dict[str, Volume]
    measured: list[str]
    reference: str
    tumour: list[Region]
    brain: Region | None = None
    grid: Grid | None = None
    stripped: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def regions(self) -> list[Region]:
        return [*self.tumour, *([self.brain] if self.brain else [])]

    def move(self, transforms: dict[str, np.ndarray]) -> None:
        """Give each sequence its own rigid transform. No voxel is interpolated."""
        self.images = {name: moved(image, transforms[name]) for name, image in self.images.items()}
        for region in self.regions:
            region.voxels = moved(region.voxels, transforms[region.drawn_on[0]])

    def brain_on(self, grid: Grid) -> np.ndarray:
        assert self.brain is not None
        tumour = np.logical_or.reduce([region_on(region.voxels, grid) for region in self.tumour])
        return brain_on(self.brain.voxels, Volume(tumour, grid))


def read_exam(scan: Scan, habitats: Habitats, measured: Sequence[str], reference: str, needs_brain: bool) -> Exam:
    """Only the sequences that are measured, or that something else rests on, are read."""
    exam = Exam({}, list(measured), reference, [])
    grids = {name: read_grid(source) for name, source in scan.images.items()}
    if flat := [name for name in (reference, *measured) if min(grids[name].shape) < 4]:
        raise InputError(
            f"{flat[0]} has {min(grids[flat[0]].shape)} slice(s), and preprocessing needs a volume. For slices that "
            "are already aligned, set `preprocessed: true` in cohort.yml."
        )
    for layer in read_drawing(scan, habitats, exam.notes).layers:
        for name, labels in layer.habitats.items():
            if (voxels := select(layer.labels.array, labels)).any():
                drawn_on = _drawn_on(layer, scan, grids)
                exam.tumour.append(Region(name, layer.source.path.name, layer.labels.holding(voxels), drawn_on))
    if scan.brain is not None:
        layer = Layer(scan.brain, read_brain(scan.brain), {})
        exam.brain = Region("brain", scan.brain.path.name, layer.labels, _drawn_on(layer, scan, grids))
    # deepbet was trained on T1; of the two, the one with smaller voxels.
    weighted: list[str] = [name for name in ("t1", "t1ce") if name in grids] or [reference]
    anatomy = [min(weighted, key=lambda name: grids[name].spacing.prod())] if needs_brain and not exam.brain else []
    needed = {reference, *measured, *anatomy, *(name for region in exam.regions for name in region.drawn_on)}
    exam.images = {name: read_volume(source) for name, source in scan.images.items() if name in needed}
    for name in anatomy:
        exam.brain = Region("brain", name, _find_brain(name, exam), [name])
    return exam


def _find_brain(sequence: str, exam: Exam) -> Volume:
    image = exam.images[sequence]
    if not has_skull(image):
        return stripped_brain(image)
    brain = learned_brain(image)
    millilitres = np.count_nonzero(brain.array) * brain.grid.voxel_ml
    if not BRAIN_ML[0] <= millilitres <= BRAIN_ML[1]:
        raise InputError(
            f"Brain extraction failed: it found {millilitres:.0f} mL in {sequence}, and a brain has {BRAIN_ML[0]} to "
            f"{BRAIN_ML[1]}. Give its mask with `brain` in cohort.yml."
        )
    if not sequence.startswith("t1"):
        exam.notes.append(f"The brain was found on {sequence} by a network that was trained on T1: check its outline.")
    return brain


def _drawn_on(layer: Layer, scan: Scan, grids: dict[str, Grid]) -> list[str]:
    """As the manifest says; else as the DICOM file says; else those on the mask's grid; else any."""
    if named := scan.name_of(layer.source.drawn_on):
        return [named]
    on_its_grid = [name for name, grid in grids.items() if grid.matches(layer.labels.grid)]
    return layer.referenced(scan) or on_its_grid or list(grids)
