"""Cox models.

CPU seconds on one thread. "Whole grid" is all 100 penalties at the default tolerance. Accuracy is the largest departure
from the optimality conditions; the gain compares whole grids with our tolerance set to scikit-survival's accuracy. Its
time covers the eleven paths only, and ours includes scoring the folds.
"""

import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from gliomics.stats.folds import stratified_folds
from gliomics.survival import CoxModel, LassoCox
from gliomics.survival.design import sorted_design
from gliomics.survival.partial_likelihood import PartialLikelihood
from gliomics.survival.screen import univariate_cox
from tests.survival.simulated import simulate

SHARED = Path(os.environ.get("GLIOMICS_SHARED", Path(__file__).parents[2] / "shared"))


def upenn():
    """The 12 structural CaPTk tables of UPenn-GBM without constant columns, median-filled, and overall survival."""
    files = (
        SHARED / f"data/tables/upenn_gbm/captk/Radiomic_Features_CaPTk_automaticsegm_{sequence}_{habitat}.csv.gz"
        for habitat in ("ED", "ET", "NC")
        for sequence in ("T1", "T1GD", "T2", "FLAIR")
    )
    X = pd.concat([pd.read_csv(file, index_col=0) for file in files], axis=1, join="inner")
    X = X.set_axis(X.index.str.removesuffix("_11")).loc[:, X.nunique() > 1]
    outcome = pd.read_csv(SHARED / "reference/cox/input.csv", index_col=0).loc[X.index, ["time", "event"]]
    return X.fillna(X.median()), outcome


def tcga():
    folder = SHARED / "reference/lasso_cox"
    outcome = pd.read_csv(folder / "outcome.csv", index_col=0)[["time", "event"]]
    return pd.read_csv(folder / "features.csv.gz", index_col=0), outcome


def timed(work):
    """The result, and the least CPU time of as many runs as start within a second."""
    times = []
    while sum(times) < 1:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def departure(X, outcome, penalties, coefs):
    """A path's largest departure from the lasso's optimality conditions."""
    x, sets = sorted_design(X, outcome, "breslow")
    worst = 0.0
    for penalty, beta in zip(penalties, coefs.T, strict=False):
        expected = PartialLikelihood((x @ beta)[:, None], sets, np.ones(1)).expected[:, 0]
        score = (sets.event - expected) @ x / len(x)
        worst = max(worst, np.where(beta == 0, np.abs(score) - penalty, np.abs(score - penalty * np.sign(beta))).max())
    return worst


def lasso_row(X, outcome):
    folds = stratified_folds(outcome["event"], 10)[0].to_numpy()
    whole_grid = LassoCox(folds=folds, standardise=False, stop_early=False)
    _, default = timed(lambda: LassoCox().fit(X, outcome))
    _, exact = timed(lambda: whole_grid.fit(X, outcome))
    penalties = whole_grid.path_["penalty"].to_numpy()
    x, y = X.to_numpy(), Surv.from_dataframe("event", "time", outcome)

    def peer():  # its 11 paths alone, without scoring the folds
        model = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=penalties)
        for fold in range(10):
            model.fit(x[folds != fold], y[folds != fold])
        return model.fit(x, y)

    model, theirs = timed(peer)
    accuracy = departure(X, outcome, penalties, model.coef_)
    _, equal = timed(lambda: whole_grid.set_params(tolerance=accuracy).fit(X, outcome))
    assert departure(X, outcome, penalties, whole_grid.coef_path_.to_numpy()) <= 1.001 * accuracy
    return f"{default:.2g} | {exact:.2g} | {theirs:.3g} | {accuracy:.0e} | {equal:.2g} | {theirs / equal:.1f}x"


def cox_row(X, outcome):
    _, screen = timed(lambda: univariate_cox(X, outcome))
    six = X.sample(6, axis=1, random_state=0)
    data = six.join(outcome)
    _, one_column = timed(lambda: CoxPHFitter().fit(data.iloc[:, [0, -2, -1]], "time", "event"))
    _, ours = timed(lambda: CoxModel().fit(six, outcome))
    _, theirs = timed(lambda: CoxPHFitter().fit(data, "time", "event"))
    return f"{screen:.3g} | {one_column * X.shape[1]:.3g} | {ours:.2g} | {theirs:.2g}"


def main():
    warnings.filterwarnings("ignore", "all coefficients are zero")
    sources = [("UPenn-GBM", upenn()), ("TCGA-GBM", tcga())]
    for n, p in [(100, 50), (3000, 300)]:
        sources.append(("simulated", simulate(n, np.r_[0.6, -0.6, 0.4, np.zeros(p - 3)], 0, correlation=0.5)))
    cases = {f"{name}, {len(X)} x {X.shape[1]}": ((X - X.mean()) / X.std(), y) for name, (X, y) in sources}
    LassoCox().fit(*simulate(30, [1, 0], 0))  # compile
    tables = {
        "10-fold Lasso-Cox | default | whole grid | scikit-survival | its accuracy | ours at that | gain": lasso_row,
        "Cox | every column alone | lifelines, scaled from one | six columns | lifelines": cox_row,
    }
    for header, row in tables.items():
        print(f"\n| {header} |\n|{' --- |' * (header.count('|') + 1)}")
        for name, case in cases.items():
            print(f"| {name} | {row(*case)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
