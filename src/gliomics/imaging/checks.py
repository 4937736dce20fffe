"""Problems with a cohort's images that can be found without extracting features."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from gliomics.core.errors import InputError
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging.dicom.segments import read_segmentation
from gliomics.imaging.drawings import read_drawing
from gliomics.imaging.masks import Habitats, check_pairing
from gliomics.imaging.reading import mask_source, read_grid, read_volume
from gliomics.imaging.volume import Grid


def check_scans(
    scans: Mapping[str, Scan], habitats: Habitats, deep: bool = False, *, registered: bool = True
) -> list[tuple[str, str]]:
    """(patient, message) for each problem that would fail that patient.

    Only headers are read, unless `deep`: that also finds truncated files, wrong labels and tumours outside the image.
    Scans that are yet to be `registered` need not lie where their masks do.
    """
    work = partial(_problems, habitats, deep, registered)
    found = parallel_map(work, list(scans.values()), "Reading images" if deep else None)
    return [(patient, message) for patient, messages in zip(scans, found, strict=True) for message in messages]


def _problems(habitats: Habitats, deep: bool, registered: bool, scan: Scan) -> list[str]:
    problems: list[str] = []
    masks: dict[ImageSource, Grid] = {}
    drawing = None
    for source in dict.fromkeys(filter(None, [*map(scan.mask_of, habitats), scan.brain])):
        with _noting(problems):
            source = mask_source(source, scan.images[min(scan.images)]) if scan.images else source
            if read_segmentation(source, []) is None:
                masks[source] = read_grid(source)
    if deep and not problems:
        with _noting(problems):
            drawing = read_drawing(scan, habitats, [])
    for image in scan.images.values():
        with _noting(problems):
            grid = read_volume(image).grid if deep else read_grid(image)
            for source, mask_grid in masks.items() if registered else ():
                check_pairing(source, mask_grid, image, grid)
            if drawing is not None and registered:
                drawing.on(image, grid, [])
    return list(dict.fromkeys(problems))


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(str(error))
