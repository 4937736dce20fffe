"""What is planted in the simulated cohorts. A trait is a latent property of a tumour, of about unit variance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gliomics.cohort.genes import IBAG_GENES


@dataclass(frozen=True)
class Trait:
    """`feature` is a radiomic feature that follows the trait; `os` and `pfs` are log hazard ratios per unit."""

    feature: str
    os: float = 0.0
    pfs: float = 0.0


TRAITS = {
    "roundness": Trait("enhancing_original_shape_Flatness", os=-0.2),
    "t1ce_enhancing_coarseness": Trait("t1ce_enhancing_original_glcm_Correlation", os=0.2),
    "t1_enhancing_skew": Trait("t1_enhancing_original_firstorder_Skewness", os=0.2),
    "t1_edema_coarseness": Trait("t1_edema_original_glcm_Correlation", os=-0.2),
    "flair_enhancing_skew": Trait("flair_enhancing_original_firstorder_Skewness", os=-0.2),
    "t1ce_edema_skew": Trait("t1ce_edema_original_firstorder_Skewness", os=0.2),
    "necrosis": Trait("enhancing_original_shape_SurfaceVolumeRatio", os=0.35),
    "flair_edema_coarseness": Trait("flair_edema_original_glcm_Correlation", os=0.45),
    "t2_coarseness": Trait("t2_edema_original_glcm_Correlation", pfs=1.2),
    "t2_skew": Trait("t2_edema_original_firstorder_Skewness", pfs=-0.8),
}

# Whether a trait is high (1) or low (0) in subtypes 1, 2 and 3, which run from the worst survival to the best.
SUBTYPE_PROFILES = {
    "roundness": (0, 1, 1),
    "t1ce_enhancing_coarseness": (1, 0, 0),
    "t1_enhancing_skew": (1, 1, 0),
    "t1_edema_coarseness": (0, 0, 1),
    "flair_enhancing_skew": (0, 0, 1),
    "t1ce_edema_skew": (1, 0, 0),
}
# Textures that set subtype 2 apart from both others, and have no effect of their own on any outcome.
BYSTANDER_PROFILES = {
    "t1_enhancing_coarseness": (0, 1, 0),
    "t1_edema_skew": (1, 0, 1),
    "t1ce_enhancing_skew": (0, 1, 0),
    "t1ce_edema_coarseness": (1, 0, 1),
    "flair_enhancing_coarseness": (1, 0, 1),
    "flair_edema_skew": (0, 1, 0),
}
SUBTYPE_SHARES = (0.35, 0.35, 0.3)
SUBTYPE_PATHWAYS = {subtype: f"SIMULATED_SUBTYPE_{subtype}_PATHWAY" for subtype in (1, 2, 3)}
PROGRESSION_PATHWAY = "SIMULATED_PROGRESSION_PATHWAY"

# How a gene's expression responds to a standardised platform signal.
RESPONSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda signal: signal,
    "saturating": lambda signal: 1.25 * np.tanh(2 * signal),
    "threshold": lambda signal: 1.7 * (np.maximum(signal, 0) - 0.4),
}


@dataclass(frozen=True)
class GenePath:
    """A platform drives part of a gene's expression, and that part raises (1) or lowers (-1) an imaging trait."""

    platform: str
    gene: str
    response: str
    trait: str
    direction: int


PATHS = (
    GenePath("copy_number", "EGFR", "linear", "flair_edema_coarseness", 1),
    GenePath("methylation", "PTEN", "saturating", "flair_edema_coarseness", -1),
    GenePath("copy_number", "CDK4", "threshold", "necrosis", 1),
    GenePath("mirna", "PDGFRA", "linear", "necrosis", 1),
)

# The names are real; every value is simulated.
SIGNALLING_GENES = IBAG_GENES
