"""A small simulated cohort with paths from genes through images to survival."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from gliomics.core.chain import SCORE, Chain, Step
from gliomics.genomics.decomposition import PlatformDecomposition
from gliomics.imaging.meta_features import MetaFeatures
from gliomics.radiogenomics.gene_effects import GeneEffects
from gliomics.survival.bayesian_aft import BayesianAFT, trace_back

GENES = [f"G{i}" for i in range(20)]
# Gene, platform, and the effect of its image factor on log2 survival. Factor 3 affects survival without any gene.
PATHS = [("G0", "copy_number", -0.6), ("G1", "mirna", 0.6), ("G2", "other", -0.6)]
FACTORS, FEATURES_EACH = 6, 12


@dataclass(frozen=True)
class Simulated:
    """A simulated cohort's tables and outcome, and the image factors behind its features."""

    tables: dict[str, pd.DataFrame]
    outcome: pd.DataFrame
    factors: pd.DataFrame


def simulate(seed: int, imaged: int = 150, genomic: int = 300, signal: bool = True) -> Simulated:
    """Copy number and miRNA drive expression, three gene parts drive image factors, and four factors drive survival."""
    rng = np.random.default_rng(seed)
    patients = pd.Index([f"P{i:04}" for i in range(genomic)], name="patient")
    dose, regulator, other = rng.normal(size=(3, genomic, len(GENES)))
    parts = {"copy_number": 1.6 * np.tanh(dose), "mirna": -regulator, "other": other}
    tables = {"expression": pd.DataFrame(8 + sum(parts.values()), patients, GENES)}
    for name, level in {"copy_number": dose, "mirna": regulator}.items():
        probes = np.repeat(level, 3, axis=1) + 0.25 * rng.normal(size=(genomic, 3 * len(GENES)))
        tables[name] = pd.DataFrame(probes, patients, [f"{gene}_{k}" for gene in GENES for k in range(3)])
    factors = rng.normal(size=(imaged, FACTORS))
    log_time = 4 + rng.normal(size=imaged)
    if signal:
        for k, (gene, platform, effect) in enumerate(PATHS):
            factors[:, k] = 0.7 * parts[platform][:imaged, GENES.index(gene)] + 0.7 * factors[:, k]
            log_time += effect * factors[:, k]
        log_time -= 0.6 * factors[:, len(PATHS)]
    features = np.repeat(factors, FEATURES_EACH, axis=1) + 0.3 * rng.normal(size=(imaged, FACTORS * FEATURES_EACH))
    tables["features"] = pd.DataFrame(stats.zscore(features, ddof=1), patients[:imaged]).add_prefix("feature_")
    time, follow_up = 2**log_time, rng.uniform(6, 120, imaged)
    outcome = pd.DataFrame({"time": np.minimum(time, follow_up), "event": time <= follow_up}, patients[:imaged])
    return Simulated(tables, outcome, pd.DataFrame(factors, patients[:imaged]))


def radio_ibag(sampler: str) -> Chain:
    """The three stages, for the simulated tables. Half the default draws suffice for stage II at this size."""
    probes = {name: {gene: [f"{gene}_{k}" for k in range(3)] for gene in GENES} for name in ("copy_number", "mirna")}
    return Chain(
        [
            Step("meta_features", MetaFeatures(), "features", "imaging"),
            Step("gene_parts", PlatformDecomposition(GENES, probes), ("expression", *probes), "genomics"),
            Step(
                "parts",
                GeneEffects(sampler=sampler, regression={"draws": 500}),
                ("gene_parts", "meta_features"),
                "radiogenomics",
            ),
            Step(SCORE, BayesianAFT(sampler=sampler), "parts"),
        ]
    )


def found_paths(cohort: Simulated, chain: Chain) -> pd.DataFrame:
    """A fitted chain's paths that end in a gene; `planted` where gene, platform and image factor are all right."""
    paths = trace_back(chain[SCORE].effects(), chain["parts"].effects(), chain["gene_parts"].shares_)
    scores = chain["meta_features"].transform(cohort.tables["features"])
    factor = {name: cohort.factors.corrwith(scores[name]).abs().idxmax() for name in scores}
    truth = {(k, gene, platform) for k, (gene, platform, _) in enumerate(PATHS)}
    paths = paths.dropna(subset="gene")
    return paths.assign(planted=[(factor[p.meta_feature], p.gene, p.platform) in truth for p in paths.itertuples()])


def shuffle_genomics(cohort: Simulated, seed: int) -> Simulated:
    """Give each patient another's genomic tables, which keeps stage I and the images' link to survival."""
    ids = pd.Index(np.random.default_rng(seed).permutation(cohort.tables["expression"].index), name="patient")
    shuffled = {name: table.set_axis(ids) for name, table in cohort.tables.items() if name != "features"}
    return Simulated(cohort.tables | shuffled, cohort.outcome, cohort.factors)
