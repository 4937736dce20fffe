"""Reads a cohort's folder into one object."""

import os
from pathlib import Path

import pandas as pd

from gliomics.cohort.cells import fold_name
from gliomics.cohort.clinical import Clinical, as_covariate, named_columns, refuse_outcome
from gliomics.cohort.cohort import Cohort
from gliomics.cohort.design import Design, read_design
from gliomics.cohort.feature_checks import describe_features
from gliomics.cohort.features import read_features
from gliomics.cohort.findings import Findings, Unreadable
from gliomics.cohort.ids import check_overlap, identify, patient_index
from gliomics.cohort.label import read_label
from gliomics.cohort.manifest import Covariate, Manifest
from gliomics.cohort.manifest_file import NAME, read_manifest
from gliomics.cohort.matrices import Context
from gliomics.cohort.mgmt import mgmt_column
from gliomics.cohort.outcome_copies import refuse_outcome_copies, without_outcomes
from gliomics.cohort.outcomes import read_outcome
from gliomics.cohort.rows import existing
from gliomics.cohort.samples import read_samples
from gliomics.cohort.scans import find_scans
from gliomics.cohort.visits import find_visits
from gliomics.core.wording import count, examples, listing, suggestion

MOST_LEVELS_NAMED = 8
_MEANS_UNKNOWN = "If one means unknown, list it under `missing`."


def load_cohort(folder: str | Path, only_to_score: bool = False) -> Cohort:
    """Read the cohort that `folder/cohort.yml` describes. Raises one InputError that lists every problem.

    `only_to_score` passes over what new patients do not have yet: outcomes, a label, and a place in the design.
    """
    findings = Findings()
    cohort = read_cohort(folder, findings, only_to_score)
    findings.raise_errors(Path(folder).name)
    assert cohort is not None
    return cohort


def read_cohort(folder: str | Path, findings: Findings, only_to_score: bool = False) -> Cohort | None:
    """As much of the cohort as can be read, with its problems in `findings`. None without a valid manifest."""
    # Not resolved: a linked folder keeps the name that the user gave it.
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    folder = folder.parent if folder.name == NAME else folder
    if (manifest := read_manifest(folder, findings)) is None:
        return None
    for file in manifest.files().values():
        with findings.attempt():
            existing(file, folder)
    naming = read_samples(manifest.samples, folder, findings)
    clinical = Clinical(manifest, folder, naming, findings)
    features = read_features(manifest, folder, naming, findings)
    excluded = {identify(label).patient: reason for label, reason in manifest.exclude.items()}
    barred = clinical.filtered | set(excluded)
    scans = find_scans(manifest, folder, naming, findings, barred)
    visits = find_visits(manifest, folder, naming, findings)

    sources = {"radiomics": [] if features is None else list(features.index), "images": list(scans)}
    for name, patients in (sources | {"diffusion": list(visits)}).items():
        check_overlap(name, patients, "the clinical table", clinical.patients, findings)
    seen = {*clinical.patients, *sources["radiomics"], *scans, *visits}
    set_aside = patient_index(barred & {*excluded, *sources["radiomics"], *scans, *visits})
    _record_excluded(excluded, seen | clinical.filtered, findings)
    clinical.patients = clinical.patients[~clinical.patients.isin(barred)]
    scans = {patient: scan for patient, scan in scans.items() if patient not in barred}

    outcomes, covariates, groups, label = {}, {}, {}, None
    # With a clinical table unread, its columns would all be reported as absent.
    if clinical.complete and not only_to_score:
        for name, endpoint in manifest.endpoints.items():
            if (outcome := read_outcome(name, endpoint, clinical, findings)) is not None:
                outcomes[name] = outcome
        with findings.attempt():
            label = read_label(manifest, clinical, findings)
    if clinical.complete:
        for name, covariate in manifest.covariates.items():
            with findings.attempt():
                covariates[name] = _covariate(name, covariate, manifest, clinical, findings)
        for name, group in (("site", manifest.site), ("strata", manifest.strata)):
            with findings.attempt():
                if group is not None:
                    as_category = group.model_copy(update={"type": "category"})
                    groups[name] = _covariate(name, as_category, manifest, clinical, findings)
    volumes = None
    if features is not None:
        features = without_outcomes(features[~features.index.isin(barred)], outcomes, findings)
        describe_features(features, findings)
    with findings.attempt():
        if manifest.volume and (features is not None or not manifest.radiomics):
            volumes = _volumes(manifest, features, clinical)
    design = Design() if only_to_score else read_design(manifest, folder, clinical, findings)
    for key, columns in (("covariates", covariates), ("volume", volumes), ("scores", design.scores)):
        if columns is not None:
            refuse_outcome_copies(key, dict(columns), outcomes, findings)
    return Cohort(
        folder=folder,
        manifest=manifest,
        clinical=pd.DataFrame(covariates, clinical.patients),
        site=groups.get("site"),
        strata=groups.get("strata"),
        outcomes=outcomes,
        radiomics=features,
        volumes=volumes,
        scans=scans,
        patients=patient_index(seen - barred),
        set_aside=set_aside,
        exclusions=findings.exclusions,
        notes=list(findings.notes),
        doubts=list(findings.doubts),
        label=label,
        design=design,
        visits={patient: paths for patient, paths in visits.items() if patient not in barred},
        context=Context(
            folder,
            naming,
            frozenset(seen - barred),
            frozenset(barred),
            frozenset(named_columns(manifest)),
            frozenset(file.path(folder) for file in manifest.clinical),
        ),
    )


def _record_excluded(reasons: dict[str, str], seen: set[str], findings: Findings) -> None:
    seen = seen | {patient for patient, source, _ in findings.left_out if source == "imaging"}
    for patient, reason in reasons.items():
        findings.exclude([patient], "manifest", reason)
    if (unknown := sorted(reasons.keys() - seen)) and not findings.errors:
        findings.error(NAME, f"`exclude` lists {examples(unknown)}, not in the cohort. {suggestion(unknown[0], seen)}")


def _covariate(name: str, entry: Covariate, manifest: Manifest, clinical: Clinical, findings: Findings) -> pd.Series:
    column = mgmt_column(name, entry, clinical, findings) if entry.cpg else clinical.column(entry.column or name, entry)
    refuse_outcome(column, manifest, "a covariate")
    values = as_covariate(column, entry.type).rename(name)
    if missing := values.isna().sum():
        findings.note(column.file, f"{name} is missing for {missing:,} of {count(len(values), 'patient')}.")
    if values.dtype == "category" and values.nunique() > 2:
        levels = listing(f"{level} ({n:,})" for level, n in values.value_counts().head(MOST_LEVELS_NAMED).items())
        findings.note(column.file, f"{name} has {values.nunique()} categories, led by {levels}. {_MEANS_UNKNOWN}")
    if values.nunique() < 2 and len(values) >= 10:
        findings.warn(column.file, "is constant or empty, so of no use to a model.", column.name)
    return values


def _volumes(manifest: Manifest, features: pd.DataFrame | None, clinical: Clinical) -> pd.DataFrame:
    parts = []
    for name in manifest.volume:
        if features is not None and (alike := features.columns.map(fold_name) == fold_name(name)).any():
            parts.append(features[name if name in features else features.columns[alike][0]])
        elif clinical.has(name):
            column = clinical.column(name)
            refuse_outcome(column, manifest, "a volume")
            parts.append(column.as_numbers())
        else:
            known = [] if features is None else features.columns
            raise Unreadable(NAME, f"`volume` names a column that no table has. {suggestion(name, known)}", name)
    return pd.concat(parts, axis=1, keys=manifest.volume).sort_index()
