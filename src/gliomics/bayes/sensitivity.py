"""How far the flags of stages II and III depend on the hyperpriors."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from sklearn.base import clone

from gliomics.core.parallel import parallel_map

HYPERPRIORS: dict[str, dict[str, float]] = {
    "a = b = 0.1": {"a": 0.1, "b": 0.1},
    "c = 0.5": {"c": 0.5},
    "c = 2": {"c": 2.0},
    "a_tilde = 4": {"a_tilde": 4.0},
    "signal_share = 0.125": {"signal_share": 0.125},
    "signal_share = 2": {"signal_share": 2.0},
}
_COLUMNS = ["mean", "probability", "converged", "flagged"]


def prior_sensitivity(
    model: Any, X: Any, y: Any = None, priors: Mapping[str, dict[str, float]] = HYPERPRIORS
) -> pd.DataFrame:
    """Refit a fitted stage under each of `priors`, and compare with it.

    By prior: `converged`, the number `flagged`, the model's flags `kept` and `lost`, the flags `gained`, the
    `correlation` of the posterior means, and the `largest_change` in a posterior probability. Flags count only where
    both fits converged. Stage II refits every meta-feature in X, so pass just those of interest.
    """
    rows, fitted = {}, model.effects()
    refits = parallel_map(partial(_refit, clone(model), X, y), list(priors.values()))
    for name, other in zip(priors, refits, strict=True):
        new, old = other[_COLUMNS].align(fitted[_COLUMNS], join="inner", axis=0)
        sound = new["converged"] & old["converged"]
        rows[name] = {
            "converged": sound.all(),
            "flagged": new["flagged"].sum(),
            "kept": (new["flagged"] & old["flagged"]).sum(),
            "lost": (sound & ~new["flagged"] & old["flagged"]).sum(),
            "gained": (sound & new["flagged"] & ~old["flagged"]).sum(),
            "correlation": new["mean"].corr(old["mean"]),
            "largest_change": (new["probability"] - old["probability"]).abs().max(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("prior")


def _refit(model: Any, X: Any, y: Any, change: dict[str, float]) -> pd.DataFrame:
    settings = dict(model.regression or {})
    if "signal_share" in change:
        settings.pop("b_tilde", None)  # it would override the share
    return clone(model).set_params(sampler="direct", regression=settings | change).fit(X, y).effects()
