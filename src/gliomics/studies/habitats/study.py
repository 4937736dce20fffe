"""A Lasso-Cox score from the enhancing tumour and its oedema, subtypes from its features, and their pathways."""

from gliomics.cohort import Cohort
from gliomics.core.chain import Step
from gliomics.studies.analyses.external import EXTERNAL
from gliomics.studies.analyses.hazard_ratios import HAZARD_RATIOS
from gliomics.studies.analyses.held_out import HELD_OUT
from gliomics.studies.analyses.lasso_score import LASSO_SCORE, STABILITY, lasso_steps
from gliomics.studies.analyses.patients import PATIENTS
from gliomics.studies.analyses.quality import QUALITY
from gliomics.studies.analyses.risk_groups import CALIBRATION, RISK_GROUPS
from gliomics.studies.data import StudyData
from gliomics.studies.habitats.feature_pathways import FEATURE_PATHWAYS, SELECTED_PATHWAYS, SSGSEA
from gliomics.studies.habitats.sensitivity import SENSITIVITY
from gliomics.studies.habitats.settings import HabitatsSettings
from gliomics.studies.habitats.subtype_pathways import SUBTYPE_PATHWAYS
from gliomics.studies.habitats.subtype_survival import SUBTYPE_SURVIVAL
from gliomics.studies.habitats.subtypes import SELECTED, SUBTYPE, SUBTYPES
from gliomics.studies.study import Study
from gliomics.survival.lasso_selection import LassoSelection
from gliomics.survival.preprocessing import Standardiser
from gliomics.survival.subtypes import Subtypes


def steps(data: StudyData, cohort: Cohort) -> list[Step]:
    settings: HabitatsSettings = data.settings
    score, cut = lasso_steps("z_scores", settings.lasso, quantile=0.5, seed=data.seed)
    subtypes = Subtypes(**settings.subtypes.model_dump(), random_state=data.seed)
    return [
        Step("z_scores", Standardiser(), "features", "imaging"),
        score,
        cut,
        Step(SELECTED, LassoSelection(score.estimator), "z_scores"),
        Step(SUBTYPE, subtypes, SELECTED, reported=True, in_folds={"explain": False}),
    ]


HABITATS = Study(
    name="habitats",
    title="Multi-habitat radiomics",
    paper="Multi-Habitat Radiomics Unravels Distinct Phenotypic Subtypes of Glioblastoma with Clinical and Genomic "
    "Significance",
    settings=HabitatsSettings,
    steps=steps,
    analyses=[
        PATIENTS,
        QUALITY,
        LASSO_SCORE,
        HELD_OUT,
        RISK_GROUPS,
        CALIBRATION,
        HAZARD_RATIOS,
        STABILITY,
        SENSITIVITY,
        EXTERNAL,
        SUBTYPES,
        SUBTYPE_SURVIVAL,
        SSGSEA,
        SUBTYPE_PATHWAYS,
        FEATURE_PATHWAYS,
        SELECTED_PATHWAYS,
    ],
)
