"""The catalog's dataset types. None offers a preview, since Kedro-Viz would publish it."""

import json
import pickle
from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset

from gliomics.cohort import Cohort, load_cohort
from gliomics.core.errors import InputError
from gliomics.core.files import atomic_path
from gliomics.reporting.pages import Report
from gliomics.reporting.publishing import publish


class _Located(AbstractDataset[Any, Any]):
    """Describes itself without its path, which Kedro-Viz would export."""

    def __init__(self, filepath: str | None, metadata: dict[str, Any] | None = None) -> None:
        self._location = filepath
        self.metadata = metadata

    @property
    def path(self) -> Path:
        return Path(str(self._location))

    def _describe(self) -> dict[str, Any]:
        return {}

    def _exists(self) -> bool:
        return self.path.exists()

    def save(self, data: Any) -> None:
        raise NotImplementedError(f"A {type(self).__name__} is read-only.")


class CohortDataset(_Located):
    """A folder with a cohort.yml, read once. With no folder it loads as None."""

    _cohort: Cohort | None = None

    def load(self) -> Cohort | None:
        if self._cohort is None and self._location is not None:
            self._cohort = load_cohort(self.path)
        return self._cohort


class CacheDataset(_Located):
    """The folder in which per-patient results are kept by content."""

    def load(self) -> Path:
        return self.path


class StageDataset(_Located):
    """What one node hands to later ones. Once a run sets `fingerprint`, a result with another one counts as absent.

    During a run it stays in memory until it is released, as dozens of nodes read the same tables.
    """

    fingerprint: str | None = None
    _held: Any = None

    def save(self, data: Any) -> None:
        with atomic_path(self.path) as scratch, scratch.open("wb") as stream:
            pickle.dump(self.fingerprint, stream)
            pickle.dump(data, stream, protocol=pickle.HIGHEST_PROTOCOL)
        self._release()

    def load(self) -> Any:
        if self._held is None or self.fingerprint is None:
            if not self._exists():
                raise InputError(f"{self.path} is absent or out of date. Run the study from its first stage.")
            with self.path.open("rb") as stream:
                pickle.load(stream)
                self._held = pickle.load(stream)
        return self._held

    def _release(self) -> None:
        self._held = None

    def _exists(self) -> bool:
        if not self.path.exists():
            return False
        with self.path.open("rb") as stream:
            return self.fingerprint in (None, pickle.load(stream))


class ReportDataset(_Located):
    """A study's output folder, replaced as a whole. It loads as results.json."""

    def __init__(self, filepath: str, external: str | None = None, metadata: dict[str, Any] | None = None) -> None:
        super().__init__(filepath, metadata)
        self._external = external

    def save(self, data: Report) -> None:
        publish(data, self.path, self._external)

    def load(self) -> dict[str, Any]:
        results: dict[str, Any] = json.loads((self.path / "results.json").read_text(encoding="utf-8"))
        return results

    def _exists(self) -> bool:
        # Rebuilding is cheap, so --only-missing-outputs never keeps a report of other settings.
        return False
