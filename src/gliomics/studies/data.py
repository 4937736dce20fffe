"""The patients of a study, and the tables that its steps read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd

from gliomics.cohort import Cohort
from gliomics.core.chain import Chain, Step, Tables, without_patients
from gliomics.core.errors import InputError
from gliomics.studies.features import Features
from gliomics.studies.settings import Profile, Robustness, StudySettings
from gliomics.validation.combat import SITE
from gliomics.validation.risk_model import STANDARD_SCORE, baseline_steps

BASELINES = ("clinical", "volume")

# For each line of the patient flow: the patients who pass it, and the reason given for the others.
Filters = dict[str, tuple[pd.Index, str]]


@dataclass(frozen=True)
class StudyData:
    """`outcome` is in months. `flow` counts the patients through each filter, and `excluded` names those left out.

    The test patients of the manifest's split are in no table. `test_outcome` has those who pass the other filters.
    """

    study: str
    settings: Any
    profile: Profile
    seed: int
    features: Features
    outcome: pd.DataFrame
    flow: pd.DataFrame
    excluded: pd.DataFrame
    tables: Tables
    comparisons: Sequence[Step] = ()
    robustness: Robustness = field(default_factory=Robustness)
    test_outcome: pd.DataFrame | None = None

    @property
    def followed(self) -> bool:
        """False where a study that needs no follow-up has none. Every time is then missing."""
        return bool(self.outcome["time"].notna().any())

    @property
    def baselines(self) -> Tables:
        """The tables of the clinical and volume baselines, where the cohort has them."""
        return {name: self.tables[name] for name in BASELINES if name in self.tables}

    def for_steps(self, cohort: Cohort, steps: Chain, comparisons: Sequence[Step]) -> Self:
        """Add the molecular tables that the steps read, and the models that the score is compared with."""
        comparisons = [*baseline_steps(list(self.baselines), self.settings.validation.reference_levels), *comparisons]
        names = Chain([*steps.steps, *comparisons]).inputs - set(self.tables)
        added = without_patients(molecular_tables(cohort, names), cohort.design.test_patients)
        return replace(self, tables=self.tables | added, comparisons=comparisons)


def patient_tables(cohort: Cohort, features: Features, patients: pd.Index) -> Tables:
    """Features, clinical covariates and log tumour volumes, each with a row for every one of these patients."""
    tables = {"features": features.table.loc[patients], "clinical": cohort.clinical.reindex(patients)}
    if features.volumes is not None:
        # With each part's volume too, the baseline is no straw man.
        parts = features.volumes if features.volumes.shape[1] > 1 else features.volumes[[]]
        volumes = parts.assign(volume=features.volume).reindex(patients)
        tables["volume"] = np.log1p(volumes.where(volumes >= 0)).add_prefix("log ")
    known = {name: table for name, table in tables.items() if name == "features" or table.notna().any(axis=None)}
    return known | features.more


def molecular_tables(cohort: Cohort, names: Iterable[str]) -> Tables:
    """Those of the named tables that the cohort has, with all their patients, imaged or not."""
    tables = {}
    for name in sorted(set(names) - {"features", STANDARD_SCORE, *BASELINES}):
        if name in ("expression", "mutations"):
            tables[name] = getattr(cohort, name)
        elif name == SITE:
            site = pd.Series(dtype=object) if cohort.site is None else cohort.site.astype(object)
            tables[name] = site.reindex(cohort.patients).to_frame(SITE)
        elif name in cohort.platforms:
            tables[name] = cohort.platforms[name].values
    return {name: table for name, table in tables.items() if table is not None}


def outcome_of(cohort: Cohort, endpoint: str) -> pd.DataFrame:
    outcome = cohort.outcomes[endpoint]
    return outcome if cohort.strata is None else outcome.assign(stratum=cohort.strata.astype(object))


def _large_enough(features: Features, min_volume: float | dict[str, float]) -> Filters:
    """A number is for the whole tumour, and a mapping for its named parts."""
    if not min_volume:
        return {}
    if features.volumes is None:
        raise InputError("min_volume is set, but the cohort has no volume. Add `volume` to cohort.yml.")
    volumes = features.volumes
    if not isinstance(min_volume, dict):
        volumes, min_volume = pd.DataFrame({"tumour": features.volume}), {"tumour": min_volume}
    if unknown := [part for part in min_volume if part not in volumes]:
        raise InputError(f"min_volume names {unknown}, but the cohort's volumes are {list(volumes)}.")
    return {
        f"With {part} volume of {least:g} or more": (volumes.index[volumes[part] >= least], "Tumour too small.")
        for part, least in min_volume.items()
    }


def select_patients(
    study: str,
    cohort: Cohort,
    features: Features,
    settings: StudySettings,
    profile: Profile = "full",
    seed: int = 0,
    criteria: Filters | None = None,
) -> StudyData:
    """The patients with an outcome and features. A missing covariate excludes nobody."""
    what = features.source.what
    everyone = cohort.patients.union(features.table.index)
    followed = settings.endpoint in cohort.outcomes
    outcome = (
        outcome_of(cohort, settings.endpoint) if followed else pd.DataFrame({"time": np.nan, "event": 0}, everyone)
    )
    filters: Filters = {}
    if len(cohort.set_aside):
        filters["Passing the manifest's filters"] = (everyone, "Left out by `where` or `exclude` in cohort.yml.")
    filters |= {
        f"With {what}": (features.table.index.union(features.failures.index), f"No {what}."),
        "With usable features": (features.table.index, "No usable features."),
    }
    if followed:
        filters[f"With follow-up ({settings.endpoint})"] = (outcome.index, f"No follow-up for {settings.endpoint}.")
    if features.extraction is not None and (hashes := features.extraction.input_hashes).duplicated().any():
        # One scan under two ids would sit on both sides of a fold.
        reason = "The same files as an earlier patient, whom the quality page names."
        filters["With scans of their own"] = (hashes.drop_duplicates().index, reason)
    if "stratum" in outcome:
        filters["With a stratum"] = (outcome.dropna().index, "No stratum.")
    filters |= _large_enough(features, settings.min_volume)
    filters |= criteria or {}
    test_outcome, test = None, cohort.design.test_patients
    if (in_test := cohort.design.in_test) is not None:
        test_outcome = outcome.loc[reduce(pd.Index.intersection, (kept for kept, _ in filters.values()), test)]
        filters["Placed by the split"] = (in_test.index, "In neither part of the split.")
        filters["In the training part"] = (in_test.index.difference(test), "Set aside as the test set.")

    patients = everyone.union(cohort.set_aside).sort_values().rename("patient")
    flow, excluded = [("In the cohort's files", len(patients), 0)], []
    details = cohort.exclusions.drop_duplicates().groupby("patient")["reason"].agg(" ".join).to_dict()
    details |= features.failures.to_dict()
    for step, (kept, reason) in filters.items():
        left_out = patients.difference(kept)
        patients = patients.drop(left_out)
        flow.append((step, len(patients), len(left_out)))
        excluded += [(patient, reason, details.get(patient, "")) for patient in left_out]
    if len(patients) < 2:
        steps = "; ".join(f"{step.lower()}: {count}" for step, count, _ in flow)
        raise InputError(f"Too few patients are left to study ({steps}). Run gliomics check on the cohort.")
    return StudyData(
        study,
        settings,
        profile,
        seed,
        features,
        outcome.loc[patients],
        pd.DataFrame(flow, columns=["step", "patients", "left out"]),
        pd.DataFrame(excluded, columns=["patient", "reason", "detail"]),
        without_patients(patient_tables(cohort, features, patients), test),
        test_outcome=test_outcome,
    )
