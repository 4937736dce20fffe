"""The survival index.

The inner loops of `multiomic_os`, in CPU seconds on one thread. In the gene lasso the peer only fits the paths. The
whole study runs from tables at default settings, on a simulated cohort of the paper's size.
"""

import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.svm import SVC
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from benchmarks.cox import timed, upenn
from gliomics.studies.multiomic_os.settings import PANEL
from gliomics.survival.gene_selection import _GRID, nested_lasso
from gliomics.survival.index import VariationFilter
from gliomics.survival.index.elimination import Elimination, subset_sizes
from tests.table_cohorts import write_cohort
from tests.workspace import Workspace


def simulated(patients=516, conventional=1032, deep=32768):
    """Correlated features, half of the deep values zero as after a ReLU; covariates, mutations and an outcome."""
    rng, index = np.random.default_rng(0), pd.Index([f"P{i:03d}" for i in range(patients)], name="patient")
    factors = rng.standard_normal((patients, 60))
    values = factors @ rng.standard_normal((60, conventional + deep)) / 8
    values += rng.standard_normal(values.shape)
    values[:, conventional:] = values[:, conventional:].clip(0)
    names = [f"texture_{i}" for i in range(conventional)] + [f"deep_{i}" for i in range(deep)]
    mgmt = pd.Series(rng.choice(["methylated", "unmethylated", None], patients), index)
    clinical = pd.DataFrame(
        {"age": rng.normal(63, 11, patients), "sex": rng.choice(["F", "M"], patients), "mgmt": mgmt}
    )
    calls = pd.DataFrame((rng.random((patients, len(PANEL))) < 0.12) * 1.0, index, PANEL)
    risk = 0.6 * factors[:, 0] + 0.03 * (clinical["age"] - 63) - 0.5 * (mgmt == "methylated") - 0.8 * calls["RB1"]
    outcome = pd.DataFrame({"time": 14 * rng.exponential(np.exp(-risk)), "event": 1}, index)
    return pd.DataFrame(values.round(3), index, names), clinical, calls, outcome


def eliminate_with_libsvm(x, case, sizes):
    """On a Gram matrix, which is quicker than libsvm's own linear kernel."""
    kept = np.arange(x.shape[1])
    for size, following in zip(sizes, [*sizes[1:], sizes[-1]], strict=True):
        own = x[:, kept]
        svc = SVC(C=1 / size, class_weight="balanced", kernel="precomputed")
        svc.fit(own @ own.T, case)
        weights = svc.dual_coef_[0] @ own[svc.support_]
        kept = kept[np.argsort(-np.abs(weights))[:following]]
    return kept


def elimination_row(name, X, outcome):
    x, case = VariationFilter().fit(X).transform(X).to_numpy(), (outcome["time"] < outcome["time"].quantile(0.27))
    case, sizes = case.to_numpy(), subset_sizes(x.shape[1], 0.2, 5)
    _, ours = timed(lambda: list(Elimination(x).path(case, np.ones(len(x)), 1.0, sizes)))
    _, peer = timed(lambda: eliminate_with_libsvm(x, case, sizes))
    return f"one elimination, {name} ({len(x)} x {x.shape[1]:,})", ours, "scikit-learn's SVC on Gram matrices", peer


def gene_row(calls, outcome, splits=2, repeats=100):
    """The peer only fits the paths; it computes no deviance and chooses nothing."""
    x, y, rng = calls.to_numpy(), Surv.from_arrays(outcome["event"] == 1, outcome["time"]), np.random.default_rng(0)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    grid = CoxnetSurvivalAnalysis(l1_ratio=1).fit(x, y).alphas_[0] * _GRID

    def paths():
        for _ in range(splits * repeats * 3):
            rows = rng.permutation(len(x))[: len(x) * 4 // 9]
            CoxnetSurvivalAnalysis(l1_ratio=1, alphas=grid).fit(x[rows], y[rows])

    _, ours = timed(lambda: nested_lasso(calls, outcome, splits, repeats))
    return f"gene lasso, {splits} x {repeats} x 3 ({len(x)} x {x.shape[1]})", ours, "scikit-survival", timed(paths)[1]


def whole_study(X, clinical, calls, outcome):
    with tempfile.TemporaryDirectory() as folder:
        cohort = write_cohort(Path(folder, "paper_size"), X, clinical, outcome, mutations="mutations.csv")
        calls[:374].to_csv(cohort / "mutations.csv")
        workspace, start = Workspace(Path(folder, "workspace")), time.process_time()
        with redirect_stdout(sys.stderr):
            workspace.run("multiomic_os", cohort=cohort)
        print(f"\nThe whole study, {len(X)} x {X.shape[1]:,} simulated features: {time.process_time() - start:.0f} s.")


def main():
    X, clinical, calls, outcome = simulated()
    nested_lasso(calls[:60], outcome, 2, 2)
    elimination_row("warm-up", X.iloc[:40, :10], outcome[:40])
    rows = [
        elimination_row("simulated", X.iloc[:100, :500], outcome[:100]),
        elimination_row("UPenn", *upenn()),
        elimination_row("simulated", X, outcome),
        gene_row(calls[:112], outcome[:112]),
        gene_row(calls[:374], outcome[:374]),
    ]
    print("| work | gliomics, s | peer | peer, s | ratio |\n| --- | --- | --- | --- | --- |")
    for work, ours, peer, theirs in rows:
        print(f"| {work} | {ours:.3g} | {peer} | {theirs:.3g} | {theirs / ours:.1f} |", flush=True)
    whole_study(X, clinical, calls, outcome)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
