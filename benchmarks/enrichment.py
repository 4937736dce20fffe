"""Enrichment and correlation.

On one thread, for 500 simulated patients, 20,000 genes, and sets of 15 to 500 genes. gseapy gets a fraction of the
work, at two sizes so that its growth shows: on all 5,000 sets its ssGSEA would need more memory than most machines
have.
"""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import gseapy
import numpy as np
import pandas as pd
from scipy import stats

from gliomics.genomics.enrichment import gsea, over_representation, ssgsea
from gliomics.radiogenomics.correlation import correlate

PATIENTS, GENES, FEATURES = 500, 20_000, 478
ROWS = (
    ("ssGSEA", "gliomics", 5000),
    ("ssGSEA", "gseapy", 50),
    ("ssGSEA", "gseapy", 250),
    ("GSEA, 1,000 permutations", "gliomics", 5000),
    ("GSEA, 1,000 permutations", "gseapy", 50),
    ("GSEA, 1,000 permutations", "gseapy", 250),
    ("over-representation", "gliomics", 5000),
    ("over-representation", "gseapy", 5000),
    ("correlation with 478 features", "gliomics", 0),
    ("correlation with 478 features", "SciPy", 0),
    ("correlation, 20 features with gaps", "gliomics", 0),
)


def scipy_spearman(features: pd.DataFrame, expression: pd.DataFrame) -> None:
    """Ranking once and looping over features is SciPy's fastest way: `spearmanr` would pair gene with gene too."""
    genes = stats.rankdata(expression, axis=0).T
    p = [stats.pearsonr(feature, genes, axis=1).pvalue for feature in stats.rankdata(features, axis=0).T]
    stats.false_discovery_control(p, axis=None)


def tasks(set_count: int, genes: int) -> dict[tuple[str, str], Callable[[], object]]:
    rng = np.random.default_rng(0)
    names = np.array([f"G{number}" for number in range(genes)], dtype=object)
    X = pd.DataFrame(rng.normal(8, 1, (PATIENTS, genes)), columns=names).rename(index="P{}".format)
    sizes = np.exp(rng.uniform(np.log(15), np.log(500), set_count)).astype(int)
    sets = {f"S{number}": rng.choice(names, size, replace=False).tolist() for number, size in enumerate(sizes)}
    group = pd.Series(np.arange(PATIENTS) < PATIENTS // 3, X.index)
    features = pd.DataFrame(rng.normal(size=(PATIENTS, FEATURES)), X.index)
    with_gaps = features.mask((rng.random(features.shape) < 0.02) & (np.arange(FEATURES) < 20))
    hits, classes = list(names[:200]), group.astype(str).tolist()
    return {
        ("ssGSEA", "gliomics"): partial(ssgsea, X, sets),
        ("ssGSEA", "gseapy"): partial(gseapy.ssgsea, X.T, sets, threads=1),
        ("GSEA, 1,000 permutations", "gliomics"): partial(gsea, X, group, sets),
        ("GSEA, 1,000 permutations", "gseapy"): partial(gseapy.gsea, X.T, sets, classes, threads=1),
        ("over-representation", "gliomics"): partial(over_representation, hits, names, sets),
        ("over-representation", "gseapy"): partial(gseapy.enrich, hits, sets, background=list(names), no_plot=True),
        ("correlation with 478 features", "gliomics"): partial(correlate, features, X),
        ("correlation with 478 features", "SciPy"): partial(scipy_spearman, features, X),
        ("correlation, 20 features with gaps", "gliomics"): partial(correlate, with_gaps, X),
    }


def measure(work: str, tool: str, set_count: int) -> str:
    if tool == "gliomics":
        tasks(5, 600)[work, tool]()  # compiles
    task = tasks(set_count, GENES)[work, tool]
    start = time.process_time()
    task()
    seconds, gigabytes = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"| {work} | {tool} | {set_count or ''} | {seconds:.2f} | {gigabytes:.1f} |"


def main() -> None:
    print("| work | tool | sets | CPU seconds | peak GB |\n| --- | --- | --- | --- | --- |")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in ROWS:
            print(pool.submit(measure, *row).result(), flush=True)


if __name__ == "__main__":
    main()
