"""Average linkage on correlation distance, compiled, for thousands of subsamples.

With each patient's features centred and scaled to length 1, the mean correlation between two clusters is the dot
product of their mean vectors. So the tree needs no distance matrix.
"""

import numpy as np
from numba import njit


def unit_profiles(values: np.ndarray) -> np.ndarray:
    """Rows whose dot products are Pearson correlations. A flat row correlates 0 with all."""
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.ascontiguousarray(centred / np.where(lengths > 0, lengths, 1))


@njit(cache=True)
def cluster_subsamples(profiles: np.ndarray, drawn: np.ndarray, max_k: int) -> np.ndarray:
    """labels[k - 1, draw, patient]: the patient's cluster when that draw's tree is cut into k; -1 if not drawn."""
    labels = np.full((max_k, len(drawn), len(profiles)), -1, np.int8)
    for draw in range(len(drawn)):
        members = np.flatnonzero(drawn[draw])
        children, similarity = _tree(profiles[members])
        cuts = _cuts(children, similarity, max_k)
        for k in range(max_k):
            for leaf, patient in enumerate(members):
                labels[k, draw, patient] = cuts[k, leaf]
    return labels


@njit(cache=True, fastmath={"contract"})
def _tree(profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's two children and their mean correlation (inf for a leaf). Leaves come first, the root last.

    Follows a chain of nearest neighbours until two are each other's, and merges them. Clusters that are off the chain
    wait in `pool`, a column each, so that the search runs over contiguous memory. The pool is in single precision,
    which halves that memory, and only shortlists: the tree is that of double precision.
    """
    leaves, features = profiles.shape
    nodes = 2 * leaves - 1
    means, sizes = np.empty((nodes, features)), np.ones(nodes)
    means[:leaves] = profiles
    children, similarity = np.zeros((nodes, 2), np.int64), np.full(nodes, np.inf)
    pool, pool_nodes, waiting = profiles.T.astype(np.float32).copy(), np.arange(leaves), leaves
    chain, links, length = np.empty(leaves, np.int64), np.empty(leaves), 0
    dots = np.empty(leaves, np.float32)
    node = leaves
    while node < nodes:
        nearest, link = waiting - 1, -np.inf
        if length and waiting:
            _rough_dots(means[chain[length - 1]], pool, dots[:waiting])
            nearest, link = _nearest(means, chain[length - 1], pool_nodes, dots[:waiting])
        if length < 2 or link > links[length - 1]:
            chain[length], links[length] = pool_nodes[nearest], link
            length, waiting = length + 1, waiting - 1
            pool_nodes[nearest] = pool_nodes[waiting]
            for j in range(features):
                pool[j, nearest] = pool[j, waiting]
            continue
        length -= 2
        a, b = chain[length], chain[length + 1]
        children[node, 0], children[node, 1], similarity[node] = a, b, links[length + 1]
        sizes[node] = sizes[a] + sizes[b]
        share = sizes[b] / sizes[node]
        for j in range(features):
            pool[j, waiting] = means[node, j] = means[a, j] + share * (means[b, j] - means[a, j])
        pool_nodes[waiting] = node
        waiting, node = waiting + 1, node + 1
    return children, similarity


@njit(cache=True, inline="always")
def _rough_dots(mean: np.ndarray, pool: np.ndarray, dots: np.ndarray) -> None:
    """dots[i] = 2 + mean . pool[:, i], which is positive, in single precision."""
    for i in range(len(dots)):
        dots[i] = 2
    fours = len(pool) // 4 * 4
    for j in range(0, fours, 4):  # a quarter of the passes over `dots`
        a, b, c, d = np.float32(mean[j]), np.float32(mean[j + 1]), np.float32(mean[j + 2]), np.float32(mean[j + 3])
        for i in range(len(dots)):
            dots[i] += a * pool[j, i] + b * pool[j + 1, i] + c * pool[j + 2, i] + d * pool[j + 3, i]
    for j in range(fours, len(pool)):
        a = np.float32(mean[j])
        for i in range(len(dots)):
            dots[i] += a * pool[j, i]


@njit(cache=True, inline="always")
def _nearest(means: np.ndarray, node: int, pool_nodes: np.ndarray, rough: np.ndarray) -> tuple[int, float]:
    """argmax and max over i of means[node] . means[pool_nodes[i]], among those that `rough` cannot rule out."""
    bits, top = rough.view(np.int32), np.int32(0)  # positive floats sort as their bits do, and these loops vectorise
    for i in range(len(bits)):
        top = max(top, bits[i])
    least = np.int32(top - 2 * means.shape[1] - 16)  # more units in the last place than rounding can reach
    first, last = np.int32(len(bits)), np.int32(0)
    for i in range(len(bits)):
        first = min(first, np.int32(i if bits[i] >= least else len(bits)))
        last = max(last, np.int32(i if bits[i] >= least else 0))
    nearest, best = 0, -np.inf
    for i in range(first, last + 1):
        if bits[i] >= least:
            dot = 0.0
            for j in range(means.shape[1]):
                dot += means[node, j] * means[pool_nodes[i], j]
            if dot > best:
                nearest, best = i, dot
    return nearest, best


@njit(cache=True)
def _cuts(children: np.ndarray, similarity: np.ndarray, max_k: int) -> np.ndarray:
    """labels[k - 1, node] for k = 1..max_k: each further cut splits the cluster whose halves are least alike."""
    nodes = len(children)
    labels = np.zeros((max_k, nodes), np.int8)
    tops = np.full(max_k, nodes - 1)
    for k in range(1, max_k):
        loosest = np.argmin(similarity[tops[:k]])
        tops[loosest], tops[k] = children[tops[loosest], 0], children[tops[loosest], 1]
        labels[k] = labels[k - 1]
        labels[k, tops[k]] = k
        for node in range(tops[k], nodes // 2, -1):
            if labels[k, node] == k:
                labels[k, children[node, 0]] = labels[k, children[node, 1]] = k
    return labels
