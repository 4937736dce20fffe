"""Small multiples: signed bars, boxes and forests."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from gliomics.reporting.figures.estimates import draw_intervals
from gliomics.reporting.figures.style import BLUE, GREY, INK, VERMILION, WIDTH, drawn, wrapped

_RATIO_TICKS = np.array([0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30])


def _shortened(name: str, width: int = 64) -> str:
    """A feature's name on one line. Its two ends say the most."""
    head = width // 2 - 4
    return name if len(name) <= width else f"{name[:head]}\N{HORIZONTAL ELLIPSIS}{name[head + 1 - width :]}"


@drawn
def bars_figure(plots: Mapping[str, pd.Series], x_label: str) -> Figure:
    """Named values, in a plot for each title, one above the other."""
    heights = [len(values) + 1 for values in plots.values()]
    figure = Figure(figsize=(WIDTH, 0.17 * sum(heights) + 0.65 * len(plots)))
    grid = figure.subplots(len(plots), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, values) in zip(grid, plots.items(), strict=True):
        axes.barh(range(len(values)), values, color=np.where(values > 0, VERMILION, BLUE))
        names = [_shortened(name) for name in values.index]
        axes.set_yticks(range(len(values)), names, fontsize=7.5)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set(title=title, xlabel=x_label, ylim=(len(values) - 0.3, -0.7))
        axes.locator_params(axis="x", nbins=5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    return figure


@drawn
def boxes_figure(plots: Mapping[str, Mapping[str, pd.Series]], y_label: str) -> Figure:
    """A box for each group, with whiskers at the 5th and 95th percentiles. No single patient is drawn."""
    figure = Figure(figsize=(WIDTH, 2.9))
    grid = figure.subplots(1, len(plots), sharey=True, squeeze=False)[0]
    for axes, (title, groups) in zip(grid, plots.items(), strict=True):
        for position, values in enumerate(groups.values()):
            if len(values):
                low, first, median, third, high = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
                axes.vlines(position, low, high, color=INK, linewidth=0.8, zorder=0)
                axes.bar(position, third - first, 0.55, first, color="#cfe4f1", edgecolor=BLUE)
                axes.hlines(median, position - 0.275, position + 0.275, color=BLUE, linewidth=2)
        axes.set_xticks(range(len(groups)), [f"{name}\nn = {len(values)}" for name, values in groups.items()])
        axes.set(title=title, xlabel="Months survived", xlim=(-0.6, len(groups) - 0.4))
        axes.use_sticky_edges = False
    grid[0].set_ylabel(y_label)
    return figure


@drawn
def forests_figure(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Ratios (`estimate`, `low`, `high`) of several models, on the same rows and axis, three plots to a row."""
    terms = list(dict.fromkeys(term for table in tables.values() for term in table.index))
    columns = 2 if len(tables) == 4 else min(len(tables), 3)
    rows = -(-len(tables) // columns)
    figure = Figure(figsize=(WIDTH, rows * (1.05 + 0.23 * len(terms))))
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    everything = pd.concat(tables.values())[["low", "high"]].astype(float).clip(*_RATIO_TICKS[[0, -1]])
    limits = min(0.45, everything["low"].min() / 1.1), max(2.2, everything["high"].max() * 1.1)
    ticks = _RATIO_TICKS[::2] if limits[1] / limits[0] > 30 else _RATIO_TICKS
    for axes, (title, table) in zip(grid.flat, tables.items(), strict=False):
        places = [terms.index(term) for term in table.index]
        axes.hlines(range(len(terms)), *limits, color="#eef1f4", linewidth=0.8, zorder=0)
        axes.axvline(1, color=GREY, linestyle=":")
        draw_intervals(axes, places, table, (_RATIO_TICKS[0], _RATIO_TICKS[-1]))
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=8)
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlim=limits, ylim=(len(terms) - 0.4, -0.6), xlabel="Hazard ratio")
        axes.set_title(wrapped(title, 23 if columns > 2 else 36), fontsize=8.5)
        axes.set_yticks(range(len(terms)), [wrapped(term, 38) for term in terms], fontsize=7.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    for axes in grid.flat[len(tables) :]:
        axes.set_axis_off()
    return figure
