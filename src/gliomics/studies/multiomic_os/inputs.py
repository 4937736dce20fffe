"""Who is studied, and with which layers of data."""

from dataclasses import replace
from typing import Any

import pandas as pd

from gliomics.cohort import Cohort
from gliomics.imaging.collage import BINS, HARALICK, RADIUS
from gliomics.imaging.supplement import HISTOGRAM_BINS
from gliomics.imaging.vgg import deep_names
from gliomics.reporting.formats import count, listing
from gliomics.reporting.panels import Findings, TablePanel
from gliomics.studies.analyses.external import validate_externally
from gliomics.studies.data import Filters
from gliomics.studies.multiomic_os.layers import CLINICAL, GENOMICS, MGMT, RADIOMICS, Layers, tested_genes
from gliomics.studies.multiomic_os.source import MultiomicSource, idh_of, known_mutants, why_no_deep
from gliomics.studies.study import Analysis, Context


def wild_type_filter(cohort: Cohort, settings: Any) -> Filters:
    if not settings.idh_wildtype_only:
        return {}
    others = cohort.patients.union(cohort.imaged).difference(known_mutants(cohort))
    return {"Without a known IDH mutation": (others, "IDH-mutant (see idh_wildtype_only).")}


def describe_layers(context: Context) -> Findings:
    data, cohort = context.data, context.cohort
    layers, patients = Layers.of(data), data.outcome.index
    rows = {
        layer: (listing(names), int(data.tables["clinical"][names].notna().all(axis=1).sum()))
        for layer, names in layers.covariates.items()
        if names
    }
    rows[RADIOMICS] = (count(data.features.table.shape[1], "feature"), len(patients))
    if GENOMICS not in layers.absent:
        calls = tested_genes(data)
        rows[GENOMICS] = (listing(calls), len(calls))
    rows["every layer"] = ("", len(layers.complete))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["holds", "patients with it"]).rename_axis("layer")
    cautions = [f"The {layer} layer drops out of the Cox models: {why}." for layer, why in layers.absent.items()]
    text, methods, numbers = [], [], dict[str, Any](layers_absent=list(layers.absent))
    if data.settings.idh_wildtype_only:
        unknown = numbers["idh_unknown"] = int(idh_of(cohort).reindex(patients).isna().sum())
        text.append(
            f"Known IDH-mutant tumours are left out. In {count(unknown, 'patient')}, who stay, neither a covariate nor "
            "sequencing gives the IDH status."
        )
        methods.append(f"Known IDH-mutant tumours were excluded; {count(unknown, 'patient')} of unknown status stayed.")
    source = data.features.source
    assert isinstance(source, MultiomicSource)
    if data.features.extraction is not None:
        methods.append(_supplement_methods(source))
    if not source.weights:
        cautions.append(f"Deep features were not run: {why_no_deep(cohort, data.settings.deep.use)}.")
    if "mutations" in data.tables:
        methods.append("Silent variants, and those that failed the manifest's filters, were not counted as mutations.")
    if MGMT not in layers.absent and CLINICAL not in layers.absent:
        text.append("The baseline called clinical has every covariate. In the numbered models, MGMT is a layer apart.")
    return Findings(
        text=text,
        panels=[TablePanel("layers", "The layers of data. A patient who lacks one stays in every model.", table)],
        cautions=cautions,
        methods=" ".join(methods),
        numbers=numbers | {"deep_features": bool(source.weights)},
    )


def _supplement_methods(source: MultiomicSource) -> str:
    side = 2 * RADIUS + 1
    text = (
        f"We added ratios of the habitats' volumes and, on intensities scaled between the brain's 0.1th and 99.9th "
        f"percentiles, a {HISTOGRAM_BINS}-bin histogram and the mean and SD of {len(HARALICK)} CoLlAGe maps (axial "
        f"{side} x {side} windows, {BINS} orientations; our reading)."
    )
    if source.weights:
        text += (
            f" Another {len(deep_names(source.sequences)):,} features were the first two dense layers of a VGG network "
            f"({source.weights}), for each sequence's tumour bounding box on its largest axial slice (our reading)."
        )
    return text


def validate_in_wild_type(context: Context) -> Findings:
    """The external cohort meets the same IDH criterion as the training one."""
    if (cohort := context.external) is None or not context.settings.idh_wildtype_only:
        return validate_externally(context)
    mutants = known_mutants(cohort).intersection(cohort.imaged)
    radiomics = None if cohort.radiomics is None else cohort.radiomics.drop(mutants, errors="ignore")
    scans = {patient: scan for patient, scan in cohort.scans.items() if patient not in mutants}
    findings = validate_externally(replace(context, external=replace(cohort, radiomics=radiomics, scans=scans)))
    left_out = (
        [f"{count(len(mutants), 'patient')} with a known IDH mutation did not take part."] if len(mutants) else []
    )
    return replace(findings, text=[*findings.text, *left_out])


def note_variants(context: Context) -> Findings:
    findings = context.cohort.findings_of("mutations")
    return Findings(text=[*findings.notes, *map(str, findings.problems)] or ["Every variant was counted."])


VARIANTS = Analysis("variants", "Mutation files", "genomics", note_variants, page="quality", requires=("mutations",))
LAYERS = Analysis("layers", "Layers of data", "genomics", describe_layers)
EXTERNAL = Analysis("external", "External cohort", "validation", validate_in_wild_type, ("held_out",))
