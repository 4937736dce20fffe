"""Files of named segments: DICOM SEG, RTSTRUCT and 3D Slicer's `.seg.nrrd`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource
from gliomics.imaging.dicom.contours import fill_contours
from gliomics.imaging.dicom.files import SEGMENTATIONS, headers, reading
from gliomics.imaging.reading import has_ending, is_series, read_grid, read_volume, require_file
from gliomics.imaging.volume import Grid, Volume


@dataclass(frozen=True)
class Segment:
    """`read` gives its voxels, or None if nothing was drawn."""

    number: int
    name: str
    read: Callable[[], Volume | None]


@dataclass(frozen=True)
class Segmentation:
    """`series` has the UIDs of the DICOM series that the file says it was drawn on."""

    segments: list[Segment]
    series: frozenset[str] = frozenset()


def read_segmentation(source: ImageSource, images: Sequence[ImageSource]) -> Segmentation | None:
    """None for a plain image of labels. Contours are filled on the first of `images` whose slices they lie in."""
    if has_ending(source.path, (".nrrd",)):
        return _slicer(source)
    if not is_series(source.path):
        return None
    found = {file: header for file, header in headers(source.path).items() if header.Modality in SEGMENTATIONS}
    if len(found) > 1:
        raise InputError(f"{source.path.name} holds {len(found)} SEG or RTSTRUCT files. Name one in cohort.yml.")
    for file, header in found.items():
        with reading(file):
            return _seg(file, header) if header.Modality == "SEG" else _structures(file, header, images)
    return None


def _slicer(source: ImageSource) -> Segmentation | None:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetFileName(str(source.path))
    with require_file(source.path):
        reader.ReadImageInformation()
        fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
        numbers = sorted(int(match[1]) for key in fields if (match := re.fullmatch(r"Segment(\d+)_Name", key)))
        segments = []
        for number in numbers:
            # Before Slicer 4.11, each segment had a layer to itself, and neither field.
            label = int(fields.get(f"Segment{number}_LabelValue", 1))
            layer = replace(source, channel=int(fields.get(f"Segment{number}_Layer", number)))
            segments.append(Segment(label, fields[f"Segment{number}_Name"], partial(_label, layer, label)))
    return Segmentation(segments) if segments else None


def _label(layer: ImageSource, label: int) -> Volume:
    volume = read_volume(layer)
    return volume.holding(volume.array == label)


def _seg(file: Path, header: Any) -> Segmentation:
    segments = [
        Segment(int(each.SegmentNumber), str(each.SegmentLabel), partial(_frames, file, int(each.SegmentNumber)))
        for each in header.SegmentSequence
        if each.SegmentNumber  # 0 is the background of a label map.
    ]
    return Segmentation(segments, _uids(header.get("ReferencedSeriesSequence", [])))


def _frames(file: Path, number: int) -> Volume:
    import highdicom

    with reading(file):
        volume = highdicom.seg.segread(file).get_volume(segment_numbers=[number], allow_missing_positions=True)
        array = volume.array[..., 0]
        grid = Grid(array.shape, np.array(volume.spacing), np.array(volume.position), volume.direction)
    if array.dtype.kind == "f" and ((array > 0) & (array < 1)).any():
        raise InputError(f"The mask {file.name} is a probability map. Apply a threshold, such as 0.5.")
    return Volume(array > 0, grid).in_lps()


def _structures(file: Path, header: Any, images: Sequence[ImageSource]) -> Segmentation:
    drawn = {int(each.ReferencedROINumber): each.get("ContourSequence", []) for each in header.ROIContourSequence}
    segments = [
        Segment(number, str(each.ROIName), partial(_filled, file, drawn.get(number, []), images))
        for each in header.StructureSetROISequence
        for number in [int(each.ROINumber)]
    ]
    series = [
        series
        for frame in header.get("ReferencedFrameOfReferenceSequence", [])
        for study in frame.get("RTReferencedStudySequence", [])
        for series in study.get("RTReferencedSeriesSequence", [])
    ]
    return Segmentation(segments, _uids(series))


def _filled(file: Path, items: Any, images: Sequence[ImageSource]) -> Volume | None:
    with reading(file):
        closed = [item for item in items if item.ContourGeometricType.startswith("CLOSED")]
        contours = [np.array(item.ContourData, float).reshape(-1, 3) for item in closed]
    if not contours:
        return None
    for image in images:
        grid = read_grid(image)
        if (filled := fill_contours(contours, grid)) is not None:
            return Volume(filled, grid)
    raise InputError(
        f"The contours in {file.name} do not lie on the slices of {' or '.join(each.path.name for each in images)}. "
        "List the series that they were drawn on under `images`, and name it with `drawn_on`."
    )


def _uids(references: Any) -> frozenset[str]:
    return frozenset(str(each.SeriesInstanceUID) for each in references if each.get("SeriesInstanceUID"))
