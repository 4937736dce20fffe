"""A cohort's imaging features: extracted from its scans, or taken from its tables."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from gliomics.cohort import Cohort
from gliomics.core.chain import Tables
from gliomics.core.errors import InputError
from gliomics.core.scans import Scan
from gliomics.imaging import Extraction, extract_cohort, resolve_settings
from gliomics.imaging.batch import refuse_many_failures
from gliomics.imaging.masks import RESAMPLED, Habitats
from gliomics.imaging.names import sequences_used
from gliomics.imaging.preprocessing.atlas import atlas_hash, find_atlas
from gliomics.imaging.preprocessing.cohort import Preprocessed, preprocess_cohort
from gliomics.imaging.preprocessing.settings import Preprocessing, choose_reference
from gliomics.studies.preparation import for_raw_scans, is_raw, mismatch, steps_for

MAX_MISSING = 0.9


@dataclass(frozen=True)
class FeatureSource:
    """How features are made. A frozen model keeps this, so that new scans are treated as the training scans were.

    `settings` is empty for ready-made tables. `preprocessing` is what raw scans get. Its atlas is a path in training;
    the source that `read` returns has only its name. A study with other inputs has a subclass, with plain fields.
    """

    what: ClassVar[str] = "imaging"
    scores_imaging: ClassVar[bool] = True

    settings: dict[str, Any] = field(default_factory=dict)
    engine: str = ""
    sequences: list[str] = field(default_factory=list)
    habitats: list[str] = field(default_factory=list)
    preprocessing: dict[str, Any] = field(default_factory=dict)
    atlas_sha256: str = ""
    trained_on_raw: bool = False

    @classmethod
    def lacks(cls, cohort: Cohort, settings: Any) -> list[str]:
        """Why a cohort cannot be trained on."""
        if cohort.imaged.empty:
            return ["it has no imaging: add `images` and `mask`, or `radiomics`, to cohort.yml"]
        return []

    @classmethod
    def needs_follow_up(cls, cohort: Cohort) -> bool:
        return True

    @classmethod
    def for_training(cls, cohort: Cohort, settings: Any) -> Self:
        if cohort.radiomics is not None:
            return cls()
        resolved = resolve_settings(settings.features)
        sequences = list(sequences_used(resolved, _sequences(cohort)))
        steps = for_raw_scans(cohort, settings.preprocessing)
        if is_raw(cohort):  # Or a new cohort with other sequences would be registered to another one.
            steps = steps.model_copy(update={"reference": choose_reference(_sequences(cohort), steps.reference)})
        sha256 = atlas_hash(Path(steps.atlas).expanduser()) if steps.atlas else ""
        return cls(
            resolved, settings.engine, sequences, list(cohort.habitats), steps.model_dump(), sha256, is_raw(cohort)
        )

    def imaging_only(self) -> "FeatureSource":
        """Without what a subclass adds."""
        return FeatureSource(**{each.name: getattr(self, each.name) for each in fields(FeatureSource)})

    def patients(self, cohort: Cohort) -> pd.Index:
        """Those whom `read` would try."""
        return cohort.imaged

    def labelled(self, cohort: Cohort) -> pd.Index:
        """Those whom training learns from even without follow-up."""
        return cohort.patients[:0]

    def require(self, cohort: Cohort) -> None:
        """Refuse a cohort that cannot give these features, before any work."""
        if cohort.radiomics is not None:
            return
        if not self.settings:
            raise InputError(f"The model was trained on feature tables, so {cohort.name} needs `radiomics` too.")
        absent = [f"sequence {name}" for name in self.sequences if name not in _sequences(cohort)]
        absent += [f"habitat {name}" for name in self.habitats if name not in cohort.habitats]
        if absent:
            raise InputError(f"{cohort.name} lacks what the model was trained on: {', '.join(absent)}.")
        if steps := self._steps(cohort):
            choose_reference(_sequences(cohort), steps.reference)

    def caveats(self, cohort: Cohort) -> list[str]:
        """How this cohort's scans are treated otherwise than the training scans were."""
        return mismatch(cohort, Preprocessing(**self.preprocessing), self.trained_on_raw) if self.settings else []

    def _steps(self, cohort: Cohort) -> Preprocessing | None:
        return steps_for(cohort, Preprocessing(**self.preprocessing), self.trained_on_raw)

    def read(self, cohort: Cohort, cache: Path | None) -> "Features":
        self.require(cohort)
        if cohort.radiomics is not None:
            return Features.of(self, cohort.radiomics, cohort.volumes)
        habitats = {name: cohort.habitats[name] for name in self.habitats}
        prepared = self._preprocess(cohort, habitats, cache)
        scans = {
            patient: replace(scan, images={name: scan.images[name] for name in self.sequences})
            for patient, scan in (prepared.scans if prepared else cohort.scans).items()
        }
        extraction = extract_cohort(scans, habitats, self.settings, self.engine, cache)
        extraction = _with_earlier(extraction, prepared) if prepared else extraction
        atlas = self.preprocessing.get("atlas")
        source = replace(self, preprocessing=self.preprocessing | {"atlas": atlas and Path(atlas).name})
        features = Features.of(source, extraction.features, extraction.volumes, extraction)
        return replace(features, scans=scans, preprocessed=prepared)

    def _preprocess(self, cohort: Cohort, habitats: Habitats, cache: Path | None) -> Preprocessed | None:
        steps, atlas = self._steps(cohort), self.preprocessing.get("atlas")
        # The cache gets its copy even if this cohort needs none, so that the workspace has it for new scans.
        if cache is not None and atlas and (Path(atlas).expanduser().is_file() or (steps and steps.atlas)):
            atlas = str(find_atlas(atlas, self.atlas_sha256, cache))
        if steps is None:
            return None
        if cache is None:
            raise InputError("Raw scans are preprocessed on disk. Give a folder for the cache.")
        steps = steps.model_copy(update={"atlas": steps.atlas and atlas})
        return preprocess_cohort(cohort.scans, habitats, steps, cache, self.sequences)


def _with_earlier(extraction: Extraction, prepared: Preprocessed) -> Extraction:
    """With the failures and notes of preprocessing."""
    failures = prepared.failures | extraction.failures.to_dict()
    refuse_many_failures(failures.items(), len(prepared.notes))
    earlier = [(patient, note) for patient, own in prepared.notes.items() for note in own]
    # That masks are carried from one sequence's grid to another's is the purpose here, and no news.
    later = [(patient, note) for patient, note in extraction.notes.to_numpy() if RESAMPLED not in note]
    return replace(
        extraction,
        failures=pd.Series(failures, name="reason", dtype=object).rename_axis("patient"),
        notes=pd.DataFrame(earlier + later, columns=["patient", "note"]),
    )


def _sequences(cohort: Cohort) -> list[str]:
    return list(dict.fromkeys(name for scan in cohort.scans.values() for name in scan.images))


@dataclass(frozen=True)
class Features:
    """`volumes` are the tumour's parts. `failures` gives the reason for each patient tried who has no row in `table`.

    `more` holds any further tables that the study's steps read, which may cover other patients. `scans` are the files
    that were measured: the cohort's own, or those that preprocessing wrote.
    """

    source: FeatureSource
    table: pd.DataFrame
    volumes: pd.DataFrame | None
    failures: pd.Series
    extraction: Extraction | None = None
    more: Tables = field(default_factory=dict)
    scans: dict[str, Scan] = field(default_factory=dict)
    preprocessed: Preprocessed | None = None

    @classmethod
    def of(
        cls,
        source: FeatureSource,
        table: pd.DataFrame,
        volumes: pd.DataFrame | None,
        extraction: Extraction | None = None,
    ) -> Self:
        # Imputing a whole row would give that patient an invented score.
        blank = table.isna().mean(axis=1) > MAX_MISSING
        failures = dict.fromkeys(table.index[blank], f"More than {MAX_MISSING:.0%} of the features are missing.")
        failures |= {} if extraction is None else extraction.failures.to_dict()
        return cls(source, table[~blank].sort_index(), volumes, pd.Series(failures, dtype=object), extraction)

    @property
    def volume(self) -> pd.Series | None:
        """The whole tumour's."""
        return None if self.volumes is None else self.volumes.sum(axis=1, min_count=1)
