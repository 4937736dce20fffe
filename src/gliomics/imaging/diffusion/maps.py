"""Each visit as a stack of axial FA slices on disk: in parallel, cached, and carrying on past a visit that fails."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path, file_hash
from gliomics.core.parallel import parallel_map
from gliomics.core.scans import ImageSource
from gliomics.imaging.alignment import centres_aligned, register, resample
from gliomics.imaging.batch import failure_reason, refuse_many_failures
from gliomics.imaging.cache import engine_version
from gliomics.imaging.diffusion.series import gradient_files, read_series
from gliomics.imaging.reading import read_volume, require_file
from gliomics.imaging.volume import Volume, bounding_box

# An unconstrained tensor fit, such as FSL's, can reach the square root of 1.5.
_HIGHEST_FA = 1.25
MIN_AGREEMENT = 0.4


@dataclass(frozen=True)
class Preparation:
    """`dwi` says that the files are diffusion series, not FA maps. `scale` is what an FA map stores for FA = 1."""

    dwi: bool = False
    template: Path | None = None
    scale: float = 1.0
    slice_mm: float = 4.0


@dataclass(frozen=True)
class PreparedMaps:
    """`visits` has a row per visit: `patient`, the `file`'s name, the `slices`' path, `pixel_mm`, `failure` (or "")
    and `agreement`, its correlation with the template."""

    visits: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """What `DictionaryFeatures` reads: a row for each patient with a usable visit."""
        return self.visits.query("failure == ''").groupby("patient")["slices"].agg(tuple).to_frame("visits")


def to_template(fa: Volume, template: Volume) -> tuple[Volume, float]:
    """The map on the template's grid after an affine registration, and their correlation where both have brain."""
    brain = template.array > 0
    near = ndimage.binary_dilation(brain, iterations=max(1, round(6 / template.grid.spacing.max())))
    transform = register(template, fa, near, (8.0,), rigid=True, start=centres_aligned(template, fa))
    transform = register(template, fa, near, (6.0, 3.0, 1.5), start=transform)
    moved = resample(fa, template.grid, transform).array * brain
    both = moved > 0
    agreement = float(np.corrcoef(moved[both], template.array[both])[0, 1]) if both.sum() > 100 else 0.0
    if not agreement >= MIN_AGREEMENT:
        raise InputError(
            f"After registration the map correlates only {agreement:.2f} with the template, and needs {MIN_AGREEMENT}. "
            "Check that both are FA of a whole brain."
        )
    return template.holding(moved), agreement


def read_fa(path: Path, preparation: Preparation) -> Volume:
    """FA from 0 to 1, in the scan's own space."""
    if preparation.dwi:
        from gliomics.imaging.diffusion.tensor import corrected, fractional_anisotropy, volume_transforms

        series = read_series(path)
        return fractional_anisotropy(corrected(series, volume_transforms(series))).in_lps()
    stored = read_volume(ImageSource(path))
    values = np.nan_to_num(stored.array.astype(np.float32), posinf=0, neginf=0) / np.float32(preparation.scale)
    if not 0.2 <= values.max() <= _HIGHEST_FA or values.min() < -0.25:
        raise InputError(
            f"{path.name} holds values from {values.min() * preparation.scale:.4g} to "
            f"{values.max() * preparation.scale:.4g}, where FA would run from 0 to {preparation.scale:g}. If it is an "
            "FA map, set `scale` under `diffusion` in cohort.yml to what it stores for FA = 1, such as 1000."
        )
    return stored.holding(values.clip(0, 1))


def prepare_maps(files: Mapping[str, Sequence[Path]], preparation: Preparation, cache: Path) -> PreparedMaps:
    """Slices about `slice_mm` apart for every visit. Raises InputError if too many visits fail."""
    behind = [*engine_version("dipy"), str((preparation.dwi, preparation.scale, preparation.slice_mm))]
    if preparation.template is not None:
        _read_template(preparation.template)
        behind.append(file_hash(preparation.template))
    jobs = [(patient, path.absolute()) for patient, paths in files.items() for path in paths]
    work = partial(_attempt, preparation, behind, cache.absolute() / "fa")
    visits = pd.DataFrame(parallel_map(work, jobs, "Preparing FA maps"))
    # A patch must cover the same tissue in everyone.
    usual = visits["pixel_mm"].dropna().median()
    odd = (visits["pixel_mm"] / usual - 1).abs() > 0.05
    visits.loc[odd, "failure"] = f"Its pixels are not the {usual:.3g} mm of most maps. Name a `template`."
    # One scan under two ids would be on both sides of a fold. Equal files have equal paths in the cache.
    shared = (visits["failure"] == "") & (visits.groupby("slices")["patient"].transform("nunique") > 1)
    visits.loc[shared, "failure"] = "The file is the same as another patient's."
    failed = visits.query("failure != ''")
    refuse_many_failures(list(zip(failed["patient"], failed["failure"], strict=True)), len(visits), "diffusion scans")
    return PreparedMaps(visits)


def _read_template(path: Path) -> Volume:
    template = read_volume(ImageSource(path))
    values = np.maximum(np.nan_to_num(template.array.astype(np.float32)), 0)
    if not values.any() or min(values.shape) < 4:
        raise InputError(f"The template {path.name} is blank or flat. Name an FA map of a whole brain.")
    return template.holding(values).crop(bounding_box(values))


def _attempt(preparation: Preparation, behind: list[str], folder: Path, job: tuple[str, Path]) -> dict[str, object]:
    patient, path = job
    row = {"patient": patient, "file": path.name, "slices": "", "pixel_mm": np.nan, "agreement": np.nan, "failure": ""}
    try:
        inputs = [path, *(gradient_files(path) if preparation.dwi else ())]
        with require_file(path):
            key = hashlib.sha256("".join([*map(file_hash, inputs), *behind]).encode()).hexdigest()
        slices, facts = folder / f"{key}.npy", folder / f"{key}.json"
        if not (slices.exists() and facts.exists()):
            _prepare(path, preparation, slices, facts)
        return row | json.loads(facts.read_bytes()) | {"slices": str(slices)}
    except Exception as error:
        return row | {"failure": failure_reason(error, "Preparing FA", path)}


def _prepare(path: Path, preparation: Preparation, slices: Path, facts: Path) -> None:
    fa, agreement = read_fa(path, preparation), np.nan
    if preparation.template is not None:
        if min(fa.grid.shape) < 4:
            raise InputError(f"{path.name} is too thin to register to a template.")
        fa, agreement = to_template(fa, _read_template(preparation.template))
    step = max(1, round(preparation.slice_mm / fa.grid.spacing[0]))
    with atomic_path(slices) as scratch:
        np.save(scratch, fa.array[(len(fa.array) - 1) % step // 2 :: step].astype(np.float16))
    with atomic_path(facts) as scratch:
        scratch.write_text(json.dumps({"pixel_mm": float(fa.grid.spacing[1:].mean()), "agreement": agreement}))
