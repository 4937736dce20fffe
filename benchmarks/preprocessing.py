"""Preprocessing.

The scans are BraTS 2018's TCGA cases (Menze 2015; Bakas 2017, 2018). T1, T2 and FLAIR of three cases get a rigid motion
of up to 8 degrees and 10 mm on each axis, 5 mm slices and a bias field, and are written as DICOM. Errors are means over
the brain: against BraTS's own alignment, and against our registration of the unspoilt scans. Times are for a patient's
four sequences on one thread, without writing the cache; deepbet needs the extra `deep`.

The last table is region growing's Dice with the experts' masks, from one seed at the deepest voxel of each habitat,
with no threshold given. The threshold rule was chosen on these cases.
"""

import os
import sys
import time
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging.alignment import blurred
from gliomics.imaging.preprocessing.brain import learned_brain
from gliomics.imaging.preprocessing.corrections import bias_field
from gliomics.imaging.preprocessing.exam import read_exam
from gliomics.imaging.preprocessing.registration import Target, distance
from gliomics.imaging.preprocessing.steps import Run
from gliomics.imaging.reading import read_volume
from gliomics.imaging.region_growing import grow_habitats
from gliomics.studies.multiomic_os.settings import FullPreprocessing
from tests.imaging.dicom.writing import write_series
from tests.imaging.phantoms import HABITATS
from tests.imaging.preprocessing.spoiling import gain, motion, rescanned

IMAGES = Path(os.environ.get("GLIOMICS_SHARED", "../shared")) / "data/images"


def file_of(case, name):
    return case / f"{case.name}_{name}.nii.gz"


def read(path):
    return read_volume(ImageSource(path))


def timed(seconds, name, function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    seconds[name].append(time.process_time() - start)
    return result


def recover(case, rng, folder, seconds):
    clean = {name: read(file_of(case, name)) for name in ("t1ce", "t1", "t2", "flair")}
    motions = {name: motion(rng, clean[name].grid) for name in ("t1", "t2", "flair")}
    for name, image in clean.items():
        spoilt = rescanned(image, motions[name], 5, gain(rng, image.grid)) if name in motions else image
        write_series(folder / name, spoilt)
    images = {name: ImageSource(folder / name) for name in clean}
    scan = Scan(images, ImageSource(file_of(case, "seg"), drawn_on=images["t1ce"]))
    exam = timed(seconds, "reading DICOM", read_exam, scan, HABITATS, list(images), "t1ce", True)
    run = Run(exam, FullPreprocessing(atlas="spgr.nii.gz"), read(IMAGES / "sri24/spgr.nii.gz"))
    for step in run.settings.active:
        timed(seconds, step, run.apply, step)
    target = Target(clean["t1ce"])
    for (name, true), check in zip(motions.items(), run.checks, strict=False):
        left = run.transforms[name] @ np.linalg.inv(true)
        errors = [distance(target.points, left, base) for base in (np.eye(4), target.register(clean[name]).transform)]
        moved = distance(target.points, true, np.eye(4))
        print(f"| {case.name} | {name} | {moved:.1f} | {errors[0]:.2f} | {errors[1]:.2f} | {check.agreement:.2f} |")
    return run.checks[3].agreement, bias_left(clean["t1"], read(file_of(case, "seg")), rng)


def bias_left(image, tumour, rng):
    """The SD over the brain of the planted log gain, and of what N4 leaves of it."""
    planted, brain = gain(rng, image.grid), image.array > 0
    found = bias_field(image.holding(image.array * planted), [tumour]) / bias_field(image, [tumour])
    return np.log(planted)[brain].std(), np.log(planted / found)[brain].std()


def grown_dice(case, folder):
    """Each seed is the deepest voxel of the experts' habitat."""
    truth, out = read(file_of(case, "seg")), folder / f"{case.name}.nii"
    deepest = [np.argmax(blurred(truth.holding(truth.array == label), 2)) for label in (4, 2)]
    seeds = [[truth.grid.points(np.array(np.unravel_index(place, truth.grid.shape)))] for place in deepest]
    for fluid in ("t2", "flair"):
        out.unlink(missing_ok=True)
        paths = file_of(case, "t1ce"), file_of(case, fluid)
        try:
            grow_habitats(*paths, *seeds, out)
        except InputError:  # An enhancing seed that is no brighter than the brain is refused, and scores 0.
            grow_habitats(*paths, [], seeds[1], out)
        found = sitk.GetArrayFromImage(sitk.ReadImage(out))
        for label in (4, 2) if fluid == "t2" else (2,):
            ours, theirs = found == label, truth.array == label
            yield 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


def main(count=3):
    cases, seconds, rng = sorted(IMAGES.glob("brats_tcga/Brats*")), defaultdict(list), np.random.default_rng(0)
    print(
        "| case | sequence | motion, mm | error, mm | error beyond BraTS's own, mm | agreement |\n" + "| --- " * 6 + "|"
    )
    with TemporaryDirectory() as name:
        more = [recover(case, rng, Path(name) / case.name, seconds) for case in cases[::-1][:count]]
        for dice, (planted, left) in more:
            print(f"\nAtlas Dice {dice:.2f}. SD of the log bias: {planted:.3f} planted, {left:.3f} left.")
        if find_spec("deepbet"):
            brain = timed(seconds, "deepbet", learned_brain, read(IMAGES / "pyradiomics/brain1_image.nrrd"))
            print(f"\ndeepbet on a real head: {brain.array.sum() * brain.grid.spacing.prod() / 1000:.0f} mL.")
        print("\n| step | CPU seconds a patient |\n| --- | --- |")
        for step, values in seconds.items():
            print(f"| {step} | {np.mean(values):.1f} |")
        print("\n| case | enhancing | oedema on T2 | oedema on FLAIR |\n| --- | --- | --- | --- |")
        for case in cases:
            print(f"| {case.name} | " + " | ".join(f"{dice:.2f}" for dice in grown_dice(case, Path(name))) + " |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
