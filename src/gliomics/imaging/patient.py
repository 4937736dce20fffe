"""One patient, from files to a row of features."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd

from gliomics.core.errors import InputError
from gliomics.core.scans import ImageSource, Scan
from gliomics.imaging import names
from gliomics.imaging.catalogue import NATIVE_IMAGE_TYPES
from gliomics.imaging.drawings import read_drawing
from gliomics.imaging.masks import Habitats, Labels, brain_on, read_brain, select
from gliomics.imaging.preparation import prepare
from gliomics.imaging.reading import mask_source, read_volume
from gliomics.imaging.regions import intensity_row, shape_row
from gliomics.imaging.settings import WHOLE_TUMOUR, Settings, SettingsLike, for_slices, resolve_settings, setting_for
from gliomics.imaging.thumbnails import thumbnail
from gliomics.imaging.volume import Volume, bounding_box

logger = logging.getLogger(__name__)

ENGINES = {"numba": "gliomics.imaging.native.engine", "pyradiomics": "gliomics.imaging.pyradiomics_engine"}

Source = str | Path | ImageSource


@dataclass
class Record:
    """What is known of a patient. It fills up as the work goes, so that a failure still has its picture and notes."""

    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    dimensions: int = 3
    spacing: list[float] = field(default_factory=list)
    volumes: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    thumbnail: bytes | None = None


def extract_features(
    images: Mapping[str, Source],
    mask: Source | Mapping[str, Source],
    habitats: Habitats | None = None,
    settings: SettingsLike = "habitats",
    engine: str = "numba",
) -> pd.Series:
    """One patient's features, named `<sequence>_<habitat>_<pyradiomics name>` and `<habitat>_original_shape_<name>`.

    `habitats` gives each habitat's mask labels or segment names; without it, the settings' `label` (1) is the habitat
    "tumour". `mask` may also give a file for each habitat, which is then by default that label of its file.
    `settings` is a preset's name, or a pyradiomics parameter file or dict. An undefined feature is NaN: the reason
    is logged, and kept in the result's `attrs["notes"]`.
    """
    settings = resolve_settings(settings)
    own = {name: _source(file) for name, file in mask.items()} if isinstance(mask, Mapping) else {}
    if habitats is None:
        habitats = {name: [settings["setting"]["label"]] for name in own or [WHOLE_TUMOUR]}
    check_request(habitats, settings, engine)
    if isinstance(mask, Mapping) and own.keys() != habitats.keys():
        raise InputError(f"There are masks for {list(own)}, but the habitats are {list(habitats)}. Give one for each.")
    first = next(iter(own.values())) if isinstance(mask, Mapping) else _source(mask)
    record = Record()
    scan = Scan({name: _source(image) for name, image in images.items()}, first, own)
    measure(scan, habitats, settings, engine, record, draw=False)
    for note in record.notes:
        logger.warning(note)
    features = pd.Series(record.values, names.feature_names(settings, images, habitats, record.dimensions))
    features.attrs["notes"] = record.notes
    return features


def _source(given: Source) -> ImageSource:
    return replace(given, path=Path(given.path)) if isinstance(given, ImageSource) else ImageSource(Path(given))


def _is_label(label: object) -> bool:
    return bool(label.strip()) if isinstance(label, str) else isinstance(label, Integral) and int(label) > 0


def check_request(habitats: Habitats, settings: Settings, engine: str) -> None:
    """Refuse what would fail for every patient."""
    if not habitats or not all(
        np.ndim(labels) == 1 and len(labels) and all(map(_is_label, labels)) for labels in habitats.values()
    ):
        raise InputError(
            f"Each habitat needs a list of mask labels above 0, such as edema: [2], or of segment names. "
            f"Found {dict(habitats)}."
        )
    if engine not in ENGINES:
        raise InputError(f"Unknown engine '{engine}'. Choose from {', '.join(ENGINES)}.")
    if engine == "pyradiomics":
        import_module(ENGINES[engine])
        return
    lacking = [f"imageType {kind}" for kind in settings["imageType"] if kind not in NATIVE_IMAGE_TYPES]
    if any(setting_for(settings, kind)["weightingNorm"] for kind in settings["imageType"]):
        lacking.append("weightingNorm")
    if lacking:
        raise InputError(f"The numba engine has no {', '.join(lacking)}. Remove that, or set `engine: pyradiomics`.")


def measure(scan: Scan, habitats: Habitats, settings: Settings, engine: str, record: Record, *, draw: bool) -> None:
    """Fill `record`, with values in the order of `feature_names`. One sequence is in memory at a time."""
    sequences = names.sequences_used(settings, scan.images)
    measured = replace(scan, images={name: scan.images[name] for name in sequences})
    drawing = read_drawing(measured, habitats, record.notes, settings["setting"]["label_channel"])
    numbered = drawing.habitats
    labels = {WHOLE_TUMOUR: sorted(set().union(*numbered.values()))} if settings["wholeTumour"] else numbered
    used = {name: labels[name] for name in names.habitats_used(settings, habitats)}
    # Shape, volumes and the picture come from one sequence, whatever order the manifest lists them in.
    reference = measured.name_of(scan.mask.drawn_on) or min(sequences)
    brain = read_brain(mask_source(scan.brain, scan.images[reference])) if scan.brain else None
    calculator, shapes, rows = import_module(ENGINES[engine]), [], {}
    for sequence in sorted(sequences, key=lambda name: (name != reference, name)):
        image = read_volume(scan.images[sequence])
        mask = drawing.on(scan.images[sequence], image.grid, record.notes)
        if sequence == reference:
            record.dimensions = 2 if 1 in image.grid.shape or settings["largestSlice"] else 3
            settings = for_slices(settings) if record.dimensions == 2 else settings
            record.spacing = image.grid.spacing[::-1].tolist()
            record.volumes = _volumes(mask, numbered)
            record.thumbnail = thumbnail(image, mask, numbered) if draw else None
        try:
            inside = brain_on(brain, mask) if brain else None
            prepared = prepare(image, mask, used, settings, record.notes, inside)
            if prepared.image.array.ndim != record.dimensions:
                raise InputError(f"It is {prepared.image.array.ndim}D, but {reference} is {record.dimensions}D.")
            if sequence == reference:
                shaped = names.shape_habitats(settings, habitats)
                shapes = [shape_row(calculator, prepared, name, settings, record.notes) for name in shaped]
            rows[sequence] = intensity_row(calculator, prepared, sequence, settings, record.notes)
        except InputError as error:
            raise InputError(f"{sequence} ({scan.images[sequence].path.name}): {error}") from error
    for position, sequence in enumerate(sequences):
        for earlier in sequences[:position]:
            if np.isfinite(rows[sequence]).any() and np.array_equal(rows[sequence], rows[earlier], equal_nan=True):
                record.notes.append(f"{sequence} is identical to {earlier} within the tumour: one may be a copy.")
    record.values = np.concatenate([*shapes, *(rows[sequence] for sequence in sequences)])
    record.notes = list(dict.fromkeys(record.notes))


def _volumes(mask: Volume, habitats: Labels) -> dict[str, float]:
    tumour, millilitres = mask.array[bounding_box(mask.array)], mask.grid.voxel_ml
    return {name: int(np.count_nonzero(select(tumour, labels))) * millilitres for name, labels in habitats.items()}
