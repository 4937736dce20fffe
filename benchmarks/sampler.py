"""The normal-gamma sampler.

CPU seconds on one thread for one simulated regression of 78 patients on 92 gene parts, with four chains. ESS is the
least over `beta` and `lam`. The peers' compilation is not counted, and where their R-hat is above 1.01 their ESS is
rough. The second table is stages II and III at that size. A default fit has 13,200 sweeps or more.
"""

import time

import numpy as np
import pandas as pd
import pymc as pm
from threadpoolctl import threadpool_limits

from gliomics.bayes import NormalGammaRegression
from gliomics.bayes.diagnostics import diagnose
from gliomics.bayes.model import build_model
from gliomics.bayes.problem import make_problem
from gliomics.bayes.regression import MEANS_SWEEPS, MEANS_WARM_UP
from gliomics.radiogenomics.gene_effects import GeneEffects
from gliomics.reporting.formats import number
from gliomics.survival.bayesian_aft import BayesianAFT

PAPER = (12, 31, 49)


def simulate(patients, sizes, responses=1):
    """Correlated gene parts, and standardised responses of which the k-th depends on (5 + k) % 8 of them."""
    rng = np.random.default_rng(7)
    group = np.repeat(np.arange(len(sizes)), sizes)
    x = 0.6 * rng.normal(size=(patients, len(group))) + 0.3 * rng.normal(size=(patients, 1))
    y = rng.normal(size=(patients, responses))
    for k in range(responses):
        y[:, k] += x[:, rng.choice(len(group), (5 + k) % 8, replace=False)].sum(axis=1) * 0.7
    return x, y / y.std(axis=0), group


def row(name, seconds, draws, divergences="none"):
    labels = {key: range(draws[key].shape[2]) for key in ("beta", "lam")}
    table = diagnose({key: draws[key] for key in labels}, labels)
    ess = table["ess_bulk"].min()
    print(
        f"| {name} | {seconds:.1f} | {ess:.0f} | {ess / seconds:.2f} | {table['rhat'].max():.3f} | {divergences} |",
        flush=True,
    )


def ours(name, x, y, group):
    start = time.process_time()
    fit = NormalGammaRegression().fit(x, y, group)
    row(name, time.process_time() - start, fit.draws_)
    return fit


def peer_row(name, seconds, idata):
    draws = {key: idata.posterior[key].to_numpy() for key in ("z", "log_psi", "lam")}
    draws["beta"] = draws["z"] * np.exp(draws["log_psi"] / 2)
    row(name, seconds, draws, int(idata.sample_stats["diverging"].sum()))


def peers():
    import nutpie

    x, y, group = simulate(78, PAPER)
    prior = ours("ours, with model building and diagnostics", x, y[:, 0], group).prior_
    model = build_model(x, make_problem(x, y[:, 0], np.zeros(len(x), bool), group, prior))
    compiled = nutpie.compile_pymc_model(model)
    start = time.process_time()
    idata = nutpie.sample(compiled, chains=4, cores=1, seed=0, progress_bar=False)
    peer_row("nutpie", time.process_time() - start, idata)
    first = []
    idata = pm.sample(
        model=model, chains=4, cores=1, random_seed=0, nuts_sampler="pymc", quiet=True,
        compute_convergence_checks=False, callback=lambda **_: first or first.append(time.process_time()),
    )  # fmt: skip
    peer_row("PyMC's NUTS", time.process_time() - first[0], idata)


def large():
    x, y, group = simulate(500, (130, 340, 530))
    start = time.process_time()
    NormalGammaRegression(sampler="means").fit(x, y[:, 0], group)
    sweep = (time.process_time() - start) / (MEANS_WARM_UP + MEANS_SWEEPS)
    print(f"\nAt 500 patients and 1,000 gene parts, a sweep takes {sweep:.3f} s.")


def study():
    """Stages II and III at the paper's size: 22 regressions and a censored one."""
    x, y, group = simulate(78, PAPER, 22)
    parts = pd.DataFrame(x, columns=[f"gene{j}:platform{k}" for j, k in enumerate(group)])
    tables = {"gene_parts": parts, "meta_features": pd.DataFrame(y).add_prefix("RmF")}
    months = 2 ** (3.5 + 0.5 * y[:, :3].sum(axis=1) + np.random.default_rng(0).normal(size=78))
    outcome = pd.DataFrame({"time": np.minimum(months, np.sort(months)[-10]), "event": months <= np.sort(months)[-10]})
    print("\n| 22 + 1 regressions | CPU seconds | largest R-hat | least ESS | extended |")
    print("| --- | --- | --- | --- | --- |")
    for sampler in ("means", "compiled"):
        start = time.process_time()
        genes = GeneEffects(sampler=sampler).fit(tables)
        survival = BayesianAFT(sampler=sampler).fit(genes.transform(tables), outcome)
        checks = pd.concat([genes.convergence_, survival.convergence_])
        least = checks[["ess_bulk", "ess_tail"]].min(axis=None)
        print(
            f"| {sampler} | {time.process_time() - start:.1f} | {number(checks['rhat'].max(), 4)} "
            f"| {number(least, 0)} | {checks['extensions'].gt(0).sum()} |",
            flush=True,
        )


def main():
    x, y, group = simulate(20, (4, 4))
    NormalGammaRegression(draws=10, extensions=0).fit(x, y[:, 0], group)  # loads the compiled sweep
    print("| sampler | CPU seconds | least ESS | ESS a second | largest R-hat | divergences |")
    print("| --- | --- | --- | --- | --- | --- |")
    with threadpool_limits(1):
        peers()
        study()
        large()


if __name__ == "__main__":
    main()
