"""What a study declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gliomics.cohort import Cohort
from gliomics.core.chain import Chain, Stage, Step, Tables, only_patients
from gliomics.reporting.panels import Findings, Page
from gliomics.studies.data import Filters, StudyData
from gliomics.studies.features import FeatureSource
from gliomics.studies.settings import Profile, StudySettings


class NotRun(Exception):
    """An analysis lacks what it needs. The report shows the message in its place."""


@dataclass(frozen=True)
class Context:
    """What an analysis sees. `model` holds the steps up to the analysis's stage, fitted on all patients."""

    cohort: Cohort
    data: StudyData
    model: Chain
    earlier: dict[str, Findings] = field(default_factory=dict)
    external: Cohort | None = None
    cache: Path | None = None

    @property
    def settings(self) -> Any:
        return self.data.settings

    @cached_property
    def outputs(self) -> Tables:
        """The input tables and each step's output, for the study's patients."""
        return self.model.transform(only_patients(self.data.tables, self.data.outcome.index))

    def value(self, name: str) -> Any:
        """The `value` of an analysis in `needs`. If that one did not run, neither does this one."""
        if reason := self.earlier[name].not_run:
            raise NotRun(reason)
        return self.earlier[name].value


@dataclass(frozen=True)
class Analysis:
    """One Kedro node and one section.

    `needs` names analyses of this stage or an earlier one, and `requires` names keys of the cohort's manifest. With
    `falls_back`, the function is called without them too, to record what the study does instead.
    """

    name: str
    title: str
    stage: Stage
    function: Callable[[Context], Findings]
    needs: tuple[str, ...] = ()
    page: Page = "report"
    requires: tuple[str, ...] = ()
    falls_back: bool = False

    def unmet(self, cohort: Cohort) -> str | None:
        """Why the cohort cannot feed this analysis, if its manifest shows that."""
        absent = [f"`{key}`" for key in self.requires if not getattr(cohort.manifest, key)]
        return f"The cohort's manifest has no {' or '.join(absent)}." if absent else None

    def run(self, context: Context) -> Findings:
        if not self.falls_back and (reason := self.unmet(context.cohort)):
            return Findings(not_run=reason)
        try:
            return self.function(context)
        except NotRun as reason:
            return Findings(not_run=str(reason))


def _nothing_more(cohort: Cohort, settings: Any) -> list[str]:
    return []


def _everyone(cohort: Cohort, settings: Any) -> Filters:
    return {}


def _no_more_models(data: StudyData) -> Sequence[Step]:
    return ()


@dataclass(frozen=True)
class Study:
    """`steps` is all that the study learns from patients, and `analyses` is its report, in order.

    `lacks` gives the reasons, beyond imaging and the endpoint, why a cohort cannot feed the study. `comparisons`
    adds models to the clinical and volume baselines; they may read the cross-fitted score as the table "score".
    `filters` adds the study's own inclusion criteria to the patient flow.
    """

    name: str
    title: str
    paper: str
    settings: type[Any]
    steps: Callable[[StudyData, Cohort], Sequence[Step]]
    analyses: Sequence[Analysis]
    lacks: Callable[[Cohort, Any], list[str]] = _nothing_more
    comparisons: Callable[[StudyData], Sequence[Step]] = _no_more_models
    filters: Callable[[Cohort, Any], Filters] = _everyone
    source: type[FeatureSource] = FeatureSource

    def resolved(self, parameters: dict[str, Any], profile: Profile) -> StudySettings:
        settings: StudySettings = self.settings.model_validate(parameters)
        return settings.quick() if profile == "quick" else settings

    def obstacles(self, cohort: Cohort, settings: StudySettings) -> list[str]:
        """Why the study cannot run on this cohort at all; empty if it can."""
        reasons = self.source.lacks(cohort, settings)
        if settings.endpoint not in cohort.outcomes and self.source.needs_follow_up(cohort):
            choice = f", or set {self.name}.endpoint to one of {list(cohort.outcomes)}" if cohort.outcomes else ""
            reasons.append(f"it has no endpoint {settings.endpoint!r}: add it to cohort.yml{choice}")
        return reasons + self.lacks(cohort, settings)
