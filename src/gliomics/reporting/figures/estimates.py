"""Estimates with their intervals, and the lasso's path."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from gliomics.reporting.figures.style import BLUE, GREY, VERMILION, WIDTH, drawn, wrapped
from gliomics.reporting.formats import intervals

_RATIO_LIMITS = (0.02, 50)


def draw_intervals(axes: Axes, rows: Sequence[int], table: pd.DataFrame, limits: tuple[float, float]) -> None:
    """`estimate`, `low` and `high` on each row. An interval that runs past the limits ends in an arrow."""
    exact, places = table[["estimate", "low", "high"]].astype(float), np.asarray(rows)
    shown = exact.clip(*limits)
    axes.hlines(places, shown["low"], shown["high"], color=BLUE)
    marks = {
        "s": exact["estimate"].where(exact["estimate"].between(*limits)),
        "<": shown["low"].where(exact["low"] < limits[0]),
        ">": shown["high"].where(exact["high"] > limits[1]),
    }
    for marker, values in marks.items():
        axes.plot(values, places, marker, color=BLUE, markersize=4.5)


@drawn
def forest_figure(table: pd.DataFrame, x_label: str, reference: float = 1, ratio: bool = True) -> Figure:
    """A row for each `estimate`, with `low` and `high`. Ratios get a log axis."""
    labels = [wrapped(name, 36) for name in table.index]
    row_height = 0.36 if any("\n" in label for label in labels) else 0.27
    figure = Figure(figsize=(WIDTH, 0.8 + row_height * len(table)))
    axes = figure.subplots()
    rows, limits = range(len(table)), _RATIO_LIMITS if ratio else (-np.inf, np.inf)
    if ratio:
        shown = table[["low", "high"]].astype(float).clip(*limits)
        axes.set_xscale("log")
        span = max(shown["high"].max(), 1) / min(shown["low"].min(), 1)
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 1.5, 2, 3, 5, 7) if span < 8 else (1, 2, 5) if span < 90 else (1,))
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.locator_params(axis="x", nbins=6)
    axes.axvline(reference, color=GREY, linestyle=":")
    draw_intervals(axes, rows, table, limits)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=x_label)
    axes.set_yticks(rows, labels)
    values = axes.secondary_yaxis("right")
    values.set_yticks(rows, intervals(table, digits=2 if ratio else 3, signed=reference == 0))
    for side, spine in ((axes, "left"), (values, "right")):
        side.tick_params(axis="y", length=0)
        side.spines[spine].set_visible(False)
    return figure


@drawn
def lasso_path_figure(path: pd.DataFrame, coefficients: pd.DataFrame, chosen: float) -> Figure:
    """`path` has `penalty`, `cv_mean` and `cv_se` by step, and `coefficients` is feature by step."""
    figure = Figure(figsize=(WIDTH, 2.9))
    deviance, paths = figure.subplots(1, 2, sharex=True)
    penalty, mean, se = (path[column].to_numpy() for column in ("penalty", "cv_mean", "cv_se"))
    deviance.fill_between(np.log10(penalty), mean - se, mean + se, color=BLUE, alpha=0.15, linewidth=0)
    deviance.plot(np.log10(penalty), mean, color=BLUE)
    deviance.set(title="Choice of penalty", ylabel="Cross-validated deviance")
    values = coefficients.to_numpy()
    selected = values[:, np.abs(penalty - chosen).argmin()] != 0
    for rows, colour, width in ((values.any(axis=1) & ~selected, "#c3cad1", 0.6), (selected, BLUE, 1.0)):
        if rows.any():
            paths.plot(np.log10(penalty), values[rows].T, color=colour, linewidth=width)
    paths.set(title="Coefficients", ylabel="Log hazard ratio per SD")
    for axes in (deviance, paths):
        axes.axvline(np.log10(chosen), color=VERMILION, linestyle="--", linewidth=1)
        axes.set_xlabel("Penalty (log\N{SUBSCRIPT ONE}\N{SUBSCRIPT ZERO})")
    deviance.invert_xaxis()
    return figure
