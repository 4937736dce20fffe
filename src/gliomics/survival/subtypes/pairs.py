"""How often each pair of patients shares a cluster. Pairs are in the order of SciPy's condensed matrices."""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic


def pair_consensus(labels: np.ndarray) -> dict[int, np.ndarray]:
    """For each k from 2, from `cluster_subsamples`. Two patients who were never drawn together have consensus 0."""
    both_drawn = np.maximum(_times_together(labels[0], 1), 1)
    return {k: _times_together(labels[k - 1], k) / both_drawn for k in range(2, len(labels) + 1)}


def _times_together(labels: np.ndarray, k: int) -> np.ndarray:
    """Each patient's memberships become a row of bits, one per draw and cluster, so 64 are compared at once."""
    memberships = np.ascontiguousarray(labels.T)[:, None, :] == np.arange(k, dtype=np.int8)[:, None]
    packed = np.packbits(memberships.reshape(labels.shape[1], -1), axis=1)
    words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
    return _shared_bits(np.ascontiguousarray(words.T))


@njit(cache=True)
def _shared_bits(words: np.ndarray) -> np.ndarray:
    """For each pair of columns of a uint64 matrix, the number of bits set in both."""
    patients, start = words.shape[1], 0
    counts = np.zeros(patients * (patients - 1) // 2, np.int32)
    for i in range(patients - 1):
        own = counts[start : start + patients - 1 - i]
        for row in range(len(words)):
            word, later = words[row, i], words[row][i + 1 :]
            for j in range(len(own)):
                own[j] += _popcount(word & later[j])  # type: ignore[call-arg]
        start += len(own)
    return counts


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits, as the processor's own instruction."""
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])
