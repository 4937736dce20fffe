"""Simulation-based calibration of the normal-gamma sampler."""

import numpy as np
import pandas as pd
from scipy import stats

from gliomics.bayes.problem import Prior, make_problem, starting_state
from gliomics.bayes.sweep import run_chain

PRIOR = Prior(a=3.0, b=2.0, c=1.0, a_tilde=3.0, b_tilde=1.0)
DRAWS, THINNING, BINS = 49, 6, 10


def calibration_ranks(patients: int, sizes: tuple[int, ...], censoring: bool, replicates: int) -> pd.DataFrame:
    """The rank of each true value among its posterior draws, over data sets drawn from the prior.

    The intercept's prior is flat, so its truth and the censoring times are spread widely about it.
    """
    rng, rows = np.random.default_rng(patients), []
    group = np.repeat(np.arange(len(sizes)), sizes)
    for _ in range(replicates):
        lam = rng.exponential(1 / PRIOR.c, len(sizes))
        g = rng.gamma(PRIOR.a_tilde, 2 * lam / PRIOR.b_tilde)
        log_psi = np.log(rng.gamma(lam[group] + 1, 2 / g[group])) - rng.exponential(1 / lam[group])
        z, sigma2 = rng.normal(size=len(group)), PRIOR.b / rng.gamma(PRIOR.a)
        x = rng.normal(size=(patients, len(group))) + rng.normal(size=(patients, 1)) + 0.5
        y = x @ (z * np.exp(log_psi / 2)) + np.sqrt(sigma2) * rng.normal(size=patients)
        # Later patients are censored relative to the first one's value, which is observed. Like the flat prior, this
        # rule does not change when y is shifted, and it depends on observed data only, so the ranks stay exact.
        limit = np.append(np.inf, y[0] + rng.normal(0, 3, patients - 1)) if censoring else np.inf
        problem = make_problem(x, np.minimum(y, limit), y > limit, group, PRIOR)
        draws = run_chain(problem, starting_state(problem, rng), DRAWS + 5, THINNING, rng)[0][5:]
        both = np.vstack([np.concatenate([[0], z, log_psi, lam, g, [sigma2]]), draws])
        intercept, z_all, log_psi_all, lam_all, g_all, sigma2_all = np.split(
            both, np.cumsum([1, len(group), len(group), len(sizes), len(sizes)]), axis=1
        )
        mean = intercept + (z_all * np.exp(log_psi_all / 2)) @ x.T
        quantities = {
            "intercept": intercept[:, 0],
            "beta": z_all[:, 0] * np.exp(np.maximum(log_psi_all[:, 0], -1000) / 2),
            "log_psi": log_psi_all[:, -1],
            "first lam": lam_all[:, 0],
            "last lam": lam_all[:, -1],
            "g": g_all[:, -1],
            "sigma2": sigma2_all[:, 0],
            # A sampler that ignored the data would pass on the parameters alone.
            "fit": np.sum((np.minimum(y, limit) - mean) ** 2, axis=1) / sigma2_all[:, 0],
        }
        rows.append({name: np.sum(values[1:] < values[0]) for name, values in quantities.items()})
    return pd.DataFrame(rows)


def uniformity(ranks: pd.DataFrame) -> pd.Series:
    """For each quantity, the p-value of a chi-square test that its ranks are uniform."""
    return ranks.apply(lambda r: stats.chisquare(np.bincount(r * BINS // (DRAWS + 1), minlength=BINS)).pvalue)


def main(replicates: int = 2000) -> None:
    rows = {
        f"{n} x {sum(sizes)}{', censored' * censoring}": uniformity(calibration_ranks(n, sizes, censoring, replicates))
        for n, sizes in [(30, (3, 5)), (15, (4, 8, 12))]
        for censoring in (False, True)
    }
    table = pd.DataFrame(rows).T
    print(f"| p-value of uniform ranks | {' | '.join(table.columns)} |\n|{' --- |' * (1 + table.shape[1])}")
    for name, row in table.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in row)} |")


if __name__ == "__main__":
    main()
