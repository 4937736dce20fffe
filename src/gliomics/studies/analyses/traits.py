"""The clinical make-up of groups of patients."""

import pandas as pd

from gliomics.core.chain import GROUP
from gliomics.reporting.formats import listing, p_value
from gliomics.reporting.panels import Findings, Panel, TablePanel
from gliomics.stats.fdr import benjamini_hochberg
from gliomics.stats.group_tests import compare_covariates
from gliomics.studies.analyses.patients import characteristics
from gliomics.studies.analyses.risk_groups import LEVELS, held_out_groups
from gliomics.studies.study import Analysis, Context, NotRun


def trait_panel(name: str, subject: str, traits: pd.DataFrame, groups: pd.Series, seed: int) -> TablePanel | None:
    """A column for each category of `groups`, with a test of each trait. None if nothing can be tested."""
    traits = traits.reindex(groups.index)
    tests = compare_covariates(traits, groups, seed)
    if tests.empty:
        return None
    tests["fdr"] = benjamini_hochberg(tests["p"])
    blocks = []
    for trait, test in tests.iterrows():
        lines = characteristics(traits[[trait]]).index
        by_group = traits[[trait]].groupby(groups, observed=True)
        block = pd.DataFrame({f"{group} (n = {len(own)})": characteristics(own) for group, own in by_group}, lines)
        verdict = pd.DataFrame({"p": p_value(test["p"]), "FDR": p_value(test["fdr"])}, lines[:1])
        blocks.append(block.fillna("0").join(verdict).fillna(""))
    caption = (
        f"{subject}: median (quartiles), or patients (share of those known). Tests: {listing(tests['test'].unique())}."
    )
    return TablePanel(name, caption, tests, pd.concat(blocks))


def compare_risk_traits(context: Context) -> Findings:
    cohorts = {"clinical_associations": ("held-out patients", context.cohort.clinical, held_out_groups(context))}
    if context.external is not None and not context.earlier["external"].not_run:
        groups = context.value("external").predictions.outputs[GROUP][GROUP]
        cohorts["external_clinical_associations"] = (context.external.name, context.external.clinical, groups)
    panels: list[Panel] = []
    sentences = []
    for name, (who, clinical, groups) in cohorts.items():
        ordered = groups.astype(pd.CategoricalDtype(LEVELS))
        if panel := trait_panel(name, f"The risk groups of {who}", clinical, ordered, context.data.seed):
            panels.append(panel)
            differing = panel.values.query("fdr < 0.05").index
            traits = listing(differing) if len(differing) else "no covariate"
            sentences.append(f"In {who}, at an FDR of 0.05, the groups differ in {traits}.")
    if not panels:
        raise NotRun("No covariate varies in patients of both risk groups.")
    return Findings(
        text=[" ".join(sentences)],
        panels=panels,
        methods="Risk groups were compared on numbers by the Kolmogorov-Smirnov test, and on categories by Fisher's.",
    )


RISK_TRAITS = Analysis(
    "clinical",
    "Risk groups and clinical factors",
    "validation",
    compare_risk_traits,
    ("held_out", "external"),
    requires=("covariates",),
)
