"""ssGSEA, from "Systematic RNA interference reveals that oncogenic KRAS-driven cancers require TBK1"."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from gliomics.core.errors import InputError
from gliomics.genomics.enrichment.sets import GeneSets, MatchedSets, expression_values, match_sets
from gliomics.stats.ranks import average_ranks

RANK_EXPONENT = 0.25
PATIENTS_AT_ONCE = 32


def ssgsea(
    expression: pd.DataFrame,
    gene_sets: GeneSets,
    min_size: int = 5,
    max_size: int | None = None,
    normalise: bool = False,
    ties: Literal["average", "gsva"] = "average",
) -> pd.DataFrame:
    """Patient by set: how high the set's genes rank within that patient. Higher is more expressed.

    The score is the area under the running sum, with genes weighted by rank^0.25. It depends on that patient alone,
    unless `normalise` divides all scores by their range, as GSVA does. Tied genes share their average rank, so their
    order in the file plays no part; `ties="gsva"` truncates that rank and walks them in file order, as GSVA 1.46 does.
    """
    if ties not in ("average", "gsva"):
        raise InputError(f"ties must be 'average' or 'gsva'; got {ties!r}.")
    sets = match_sets(gene_sets, expression.columns, min_size, max_size)
    values = expression_values(expression)
    scores = np.empty((len(values), len(sets.names)))
    for start in range(0, len(values), PATIENTS_AT_ONCE):
        block = slice(start, start + PATIENTS_AT_ONCE)
        ranks = steps = average_ranks(values[block])
        if ties == "gsva":
            ranks = np.floor(ranks)
            steps = values.shape[1] + 1 - rankdata(-ranks, "ordinal", axis=1)
        scores[block] = _areas(sets, ranks.T**RANK_EXPONENT, steps.T).T
    if normalise:
        scores /= np.ptp(scores) or 1
    return pd.DataFrame(scores, expression.index, sets.names)


def _areas(sets: MatchedSets, weights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """A gene stays in the running sum for its remaining `steps`, so the area needs no walk.

    It is the weighted mean of `steps` inside the set, less their plain mean outside.
    """
    genes = len(steps)
    inside = sets.members @ (weights * steps) / (sets.members @ weights)
    outside = (genes * (genes + 1) / 2 - sets.members @ steps) / (genes - sets.sizes[:, None])
    return inside - outside
