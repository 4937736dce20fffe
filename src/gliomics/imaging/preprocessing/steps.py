"""The steps, applied to one patient in the order that the settings list them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gliomics.core.errors import InputError
from gliomics.imaging.masks import align, region_on
from gliomics.imaging.preprocessing import corrections
from gliomics.imaging.preprocessing.exam import Exam, Region
from gliomics.imaging.preprocessing.grids import IDENTITY, image_on, moved, respaced, shrunk
from gliomics.imaging.preprocessing.pictures import Views
from gliomics.imaging.preprocessing.registration import CLEAR_AGREEMENT, COARSE_MM, Target, distance
from gliomics.imaging.preprocessing.settings import Preprocessing
from gliomics.imaging.volume import Volume

MIN_ATLAS_DICE = 0.75
# Sequences that moved less than this against each other are one space, so it is moot which a mask was drawn on.
SAME_SPACE_MM = 1.5


@dataclass
class Check:
    """Something to look at, from the step `kind`: register, atlas or brain. More `agreement` is better."""

    kind: str
    title: str
    text: str
    picture: bytes
    agreement: float = 1
    failed: bool = False


@dataclass
class Run:
    """`checks` and `transforms` fill up as the work goes, so that a failure still has its pictures."""

    exam: Exam
    settings: Preprocessing
    atlas: Volume | None = None
    checks: list[Check] = field(default_factory=list)
    transforms: dict[str, np.ndarray] = field(default_factory=dict)

    def apply(self, step: str) -> None:
        STEPS[step](self)

    def require_passed(self) -> None:
        if failed := [f"{check.title} ({check.text})" for check in self.checks if check.failed]:
            raise InputError(
                f"The registration failed: {'; '.join(failed)}. Check that the files are of one patient and visit, "
                "and that their headers give the right orientation."
            )


def _register(run: Run) -> None:
    exam = run.exam
    target = Target(exam.images[exam.reference])
    found = {}
    for name, image in exam.images.items():
        try:
            if name != exam.reference:
                found[name] = target.register(image)
        except InputError as error:
            raise InputError(f"The registration of {name} to {exam.reference} failed. {error}") from error
    run.transforms = {exam.reference: IDENTITY} | {name: each.transform for name, each in found.items()}
    for region in exam.regions:  # Of sequences that it may have been drawn on, the one that does not move.
        region.drawn_on.sort(key=lambda name: name != exam.reference)
    exam.move(run.transforms)
    views = Views(exam)
    for name, each in found.items():
        text = f"agreement {each.agreement:.2f}, moved {each.shift:.1f} mm"
        picture = views.overlay(exam.images[name], exam.images[exam.reference])
        title = f"{name} to {exam.reference}"
        run.checks.append(Check("register", title, text, picture, each.agreement, each.failed))
        if each.agreement < CLEAR_AGREEMENT and not each.failed:
            exam.notes.append(f"The registration of {title} is doubtful ({text}): look at its overlay.")
    run.require_passed()
    for region in exam.regions:
        _require_one_space(region, run.transforms, target.points)


def _require_one_space(region: Region, transforms: dict[str, np.ndarray], points: np.ndarray) -> None:
    first = region.drawn_on[0]
    for other in region.drawn_on[1:]:
        if (apart := distance(points, transforms[first], transforms[other])) > SAME_SPACE_MM:
            raise InputError(
                f"The mask {region.file} may have been drawn on {first} or on {other}, and the head moved "
                f"{apart:.1f} mm between them. Say which with `drawn_on` in cohort.yml."
            )


def _to_atlas(run: Run) -> None:
    exam, atlas = run.exam, run.atlas
    assert atlas is not None
    image = exam.images[exam.reference]
    brain = image.holding(exam.brain_on(image.grid))
    transform = Target(atlas).register(image.holding(image.array * brain.array), same_head=False).transform
    exam.move(dict.fromkeys(exam.images, transform))
    exam.grid = atlas.grid
    small = shrunk(atlas.holding(atlas.array != 0), COARSE_MM)
    ours, theirs = region_on(moved(brain, transform), small.grid), small.array > 0.5
    dice = float(2 * np.count_nonzero(ours & theirs) / (ours.sum() + theirs.sum()))
    picture = Views(exam).overlay(exam.images[exam.reference], atlas)
    text = f"the brains' Dice is {dice:.2f}"
    run.checks.append(Check("atlas", f"{exam.reference} to the atlas", text, picture, dice, dice < MIN_ATLAS_DICE))
    run.require_passed()


def _resample(run: Run) -> None:
    exam = run.exam
    spacing = np.broadcast_to(run.settings.spacing, 3)[::-1]
    grid = respaced(exam.grid or exam.images[exam.reference].grid, spacing)
    # Afterwards the zeros beyond a sequence's field of view would pass for tumour.
    for region in exam.tumour:
        for name in exam.measured:
            align(region.voxels, exam.images[name].grid, name, [])
    exam.images = {name: image_on(exam.images[name], grid) for name in dict.fromkeys([exam.reference, *exam.measured])}
    for region in exam.tumour:
        region.voxels = align(region.voxels, grid, "the resampled grid", [])
    if exam.brain:
        exam.brain.voxels = Volume(region_on(exam.brain.voxels, grid), grid)


def _each_image(correct: Callable[[Exam, Volume], Volume], run: Run) -> None:
    for name in run.exam.measured:
        try:
            run.exam.images[name] = correct(run.exam, run.exam.images[name])
        except InputError as error:
            raise InputError(f"{name}: {error}") from error


def _within_brain(change: Callable[[Volume, np.ndarray], Volume], run: Run) -> None:
    exam = run.exam
    if not exam.stripped:
        image = exam.images[exam.reference]
        brain = image.holding(exam.brain_on(image.grid))
        millilitres = np.count_nonzero(brain.array) * image.grid.voxel_ml
        run.checks.append(Check("brain", exam.reference, f"{millilitres:,.0f} mL", Views(exam).outline(image, brain)))
    _each_image(lambda _, image: change(image, exam.brain_on(image.grid)), run)
    exam.stripped = True


def _without_bias(exam: Exam, image: Volume) -> Volume:
    tumour = [region.voxels for region in exam.tumour]
    return image.holding(image.array / corrections.bias_field(image, tumour, exam.brain.voxels if exam.brain else None))


STEPS: dict[str, Callable[[Run], None]] = {
    "register": _register,
    "atlas": _to_atlas,
    "resample": _resample,
    "brain": partial(_within_brain, lambda image, brain: image.holding(np.where(brain, image.array, 0))),
    "bias": partial(_each_image, _without_bias),
    "denoise": partial(_each_image, lambda _, image: corrections.denoised(image)),
    "z_score": partial(_within_brain, corrections.z_scored),
    "scale": partial(_within_brain, corrections.scaled),
}
