"""The analyses that end every study's report."""

from dataclasses import replace

from gliomics.studies.analyses.controls import SAMPLE_SIZE, SHUFFLED
from gliomics.studies.analyses.own_design import OWN_SCORES, TEST_SET
from gliomics.studies.analyses.robust_features import ROBUST_FEATURES
from gliomics.studies.analyses.sites import SITES
from gliomics.studies.evidence.tables import CHECKLISTS, EVIDENCE
from gliomics.studies.study import Study

SHARED = (TEST_SET, OWN_SCORES, SITES, ROBUST_FEATURES, SHUFFLED, SAMPLE_SIZE, CHECKLISTS, EVIDENCE)


def with_shared_analyses(study: Study) -> Study:
    analyses = [*study.analyses, *SHARED]
    if absent := {name for analysis in analyses for name in analysis.needs} - {analysis.name for analysis in analyses}:
        raise ValueError(f"The study {study.name} lacks the analyses {sorted(absent)}, which others need.")
    return replace(study, analyses=analyses)
