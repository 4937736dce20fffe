"""Runs one study at a time, so that one study's failure does not cost the others' results."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from kedro.io import DatasetError
from kedro.pipeline import Pipeline
from kedro.runner import SequentialRunner
from pluggy import PluginManager
from rich.console import Console

from gliomics import __version__
from gliomics.cohort import Cohort
from gliomics.core.chain import STAGES
from gliomics.core.errors import InputError
from gliomics.pipelines.stages import stage_pipeline
from gliomics.project.datasets import StageDataset
from gliomics.project.parameters import RunSettings
from gliomics.project.summary import print_summary
from gliomics.studies.comparison import write_comparison
from gliomics.studies.external import check_external
from gliomics.studies.features import FeatureSource
from gliomics.studies.registry import STUDIES
from gliomics.studies.robustness import check_robustness
from gliomics.studies.study import Study

logger = logging.getLogger(__name__)


class StudyRunner(SequentialRunner):
    """A study that the cohort cannot feed is skipped, unless the user `insisted` on it by name."""

    def __init__(self, settings: RunSettings, insisted: set[str]) -> None:
        super().__init__()
        self._settings, self._insisted = settings, insisted

    def run(
        self,
        pipeline: Pipeline,
        catalog: Any,
        hook_manager: PluginManager | None = None,
        run_id: str | None = None,
        only_missing_outputs: bool = False,
    ) -> dict[str, Any]:
        parts, skipped = self._plan(pipeline, catalog)
        outputs: dict[str, Any] = {}
        failures: dict[str, Exception] = {}
        for name, part in parts.items():
            try:
                with _alone(catalog.get(f"{name}.report").path), _user_errors():
                    for stage in STAGES:
                        nodes = Pipeline([node for node in part.nodes if node.namespace == f"{name}.{stage}"])
                        outputs |= super().run(nodes, catalog, hook_manager, run_id, only_missing_outputs)
            except Exception as error:
                failures[name] = error
                logger.error("%s failed.", name, exc_info=not isinstance(error, InputError | OSError))
            for dataset in part.all_outputs():
                catalog.release(dataset)
        finished = {name: catalog.get(f"{name}.report").path for name in parts if f"{name}.report" in outputs}
        print_summary(finished, skipped, Console(), _compare(finished))
        if all(isinstance(error, InputError | OSError) for error in failures.values()) and failures:
            raise InputError("\n".join(f"{name}: {error}" for name, error in failures.items()))
        if failures:
            raise RuntimeError("; ".join(f"{name} failed: {error!r}" for name, error in failures.items()))
        return outputs

    def _plan(self, pipeline: Pipeline, catalog: Any) -> tuple[dict[str, Pipeline], dict[str, str]]:
        """Each study's nodes, and the reasons for those that cannot run. Every refusal comes before any work."""
        with _user_errors():
            cohort, external = catalog.load("cohort"), catalog.load("external")
        check_robustness(cohort, self._settings.robustness)
        parts, skipped = {}, {}
        for name, study in STUDIES.items():
            part = Pipeline([node for node in pipeline.nodes if str(node.namespace).split(".")[0] == name])
            if not part.nodes:
                continue
            settings = getattr(self._settings, name)
            if obstacles := study.obstacles(cohort, settings):
                skipped[name] = f"{name} cannot run on {cohort.name}: {'; '.join(obstacles)}."
                continue
            source = study.source.for_training(cohort, settings)
            if external is not None:
                check_external(cohort, external, source, settings.endpoint)
            self._fingerprint(study, source, cohort, external, catalog)
            _require_earlier_stages(study, part, catalog)
            parts[name] = part
        if refused := [reason for name, reason in skipped.items() if name in self._insisted or not parts]:
            raise InputError("\n".join(refused))
        return parts, skipped

    def _fingerprint(
        self, study: Study, source: FeatureSource, cohort: Cohort, external: Cohort | None, catalog: Any
    ) -> None:
        """Tie each stored result to the data and settings behind it."""
        run = self._settings
        behind = [__version__, cohort.input_hashes(), vars(source), getattr(run, study.name).model_dump()]
        behind += [run.profile, run.seed, run.robustness.model_dump()]
        for stage in STAGES:
            if stage == "validation" and external is not None:
                behind.append(external.input_hashes())
            fingerprint = hashlib.sha256(json.dumps(behind, sort_keys=True, default=str).encode()).hexdigest()
            for dataset in map(catalog.get, stage_pipeline(study, stage).all_outputs()):
                if isinstance(dataset, StageDataset):
                    dataset.fingerprint = fingerprint


def _compare(finished: dict[str, Path]) -> Path | None:
    if not finished:
        return None
    try:
        return write_comparison(next(iter(finished.values())).parent, list(STUDIES))
    except (OSError, ValueError, KeyError) as error:  # an earlier study's files may have been edited since
        logger.warning("The results are saved, but the studies could not be compared: %r", error)
        return None


def _require_earlier_stages(study: Study, part: Pipeline, catalog: Any) -> None:
    needed = part.inputs()
    absent: list[str] = []
    for stage in reversed(STAGES):
        earlier = stage_pipeline(study, stage)
        if not all(map(catalog.exists, earlier.all_outputs() & needed)):
            absent.insert(0, stage)
            needed |= earlier.inputs()
    if absent:
        raise InputError(
            f"{study.name} has no results of the stage {absent[0]!r} for these data and settings. "
            f"First run: kedro run --pipelines {','.join(absent)} --namespaces {study.name}, with the same --params."
        )


@contextmanager
def _alone(report_folder: Path) -> Iterator[None]:
    report_folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(report_folder.with_name(f".{report_folder.name}.lock"), blocking=False):
            yield
    except Timeout:
        raise InputError("another run of this study on this cohort is in progress. Wait for it to end.") from None


@contextmanager
def _user_errors() -> Iterator[None]:
    """Kedro wraps what a dataset raises; a fault of the data or the disk should read as itself."""
    try:
        yield
    except DatasetError as error:
        cause = error.__cause__
        while isinstance(cause, DatasetError):
            cause = cause.__cause__
        if isinstance(cause, InputError | OSError):
            raise cause from None
        raise
