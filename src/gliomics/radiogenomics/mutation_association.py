"""Whether imaging features differ between tumours with and without a mutation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gliomics.stats.fdr import benjamini_hochberg
from gliomics.stats.ranks import average_ranks


@dataclass(frozen=True)
class MutationAssociation:
    """`auc`, `p` and `fdr` are feature x gene. `genes` has the patients `tested` and `mutated`.

    `auc` is the chance that a mutated tumour has the larger value, with ties as a half. The FDR is over all pairs.
    """

    auc: pd.DataFrame
    p: pd.DataFrame
    fdr: pd.DataFrame
    genes: pd.DataFrame


def associate(features: pd.DataFrame, mutations: pd.DataFrame, fewest: int = 5) -> MutationAssociation:
    """Two-sided Mann-Whitney tests of complete features, by the normal approximation with ties and continuity.

    Each gene uses the patients who were tested for it, and needs `fewest` of them mutated and as many wild type.
    """
    calls = mutations.reindex(features.index)
    calls = calls.loc[:, (calls.eq(1).sum() >= fewest) & (calls.eq(0).sum() >= fewest)]
    tested, mutated = calls.notna().to_numpy(), calls.eq(1).to_numpy()
    auc, p = np.empty((2, features.shape[1], calls.shape[1]))
    # Genes of one panel share their patients, and so the ranks.
    for patients in np.unique(tested, axis=1).T if calls.shape[1] else ():
        genes, n = (patients == tested.T).all(axis=1), patients.sum()
        ranks = average_ranks(features.to_numpy()[patients].T) - (n + 1) / 2
        cases = mutated[patients][:, genes]
        pairs, excess = cases.sum(axis=0) * (~cases).sum(axis=0), ranks @ cases
        sd = np.sqrt(np.outer((ranks**2).sum(axis=1), pairs) / (n * (n - 1)))
        auc[:, genes] = 0.5 + excess / pairs
        p[:, genes] = 2 * ndtr(-np.maximum(np.abs(excess) - 0.5, 0) / np.where(sd > 0, sd, 1))
    fdr = benjamini_hochberg(p.ravel()).reshape(p.shape)
    auc_table, p_table, fdr_table = (pd.DataFrame(each, features.columns, calls.columns) for each in (auc, p, fdr))
    counts = pd.DataFrame({"tested": tested.sum(axis=0), "mutated": mutated.sum(axis=0)}, calls.columns)
    return MutationAssociation(auc_table, p_table, fdr_table, counts)
