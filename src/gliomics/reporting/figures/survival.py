"""Survival curves and their calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gliomics.reporting.figures.style import BLUE, GREEN, GREY, PALETTE, VERMILION, WIDTH, drawn, wrapped
from gliomics.stats.kaplan_meier import kaplan_meier

_LINE_STYLES = ("-", "--", "-.", ":")
_RISK_COLOURS = {"low": BLUE, "medium": GREEN, "high": VERMILION}


@dataclass(frozen=True)
class Curves:
    """One plot of a Kaplan-Meier figure. `note` is printed under its title."""

    title: str
    outcome: pd.DataFrame
    groups: pd.Series
    note: str = ""


@drawn
def kaplan_meier_figure(plots: Sequence[Curves], levels: Sequence[str], y_label: str) -> Figure:
    """Curves with 95% bands, censoring marks and numbers at risk, two plots to a row. `levels` fixes the colours."""
    columns = min(len(plots), 2)
    rows = -(-len(plots) // columns)
    table_height = 0.17 * len(levels) + 0.1
    figure = Figure(figsize=(WIDTH, rows * (table_height + (3.2 if columns > 1 else 3.6))))
    axes = figure.subplots(2 * rows, columns, squeeze=False, height_ratios=[2.4, table_height] * rows)
    figure.set_layout_engine("constrained", h_pad=0.07, hspace=0)
    end = max(plot.outcome["time"].quantile(0.98) for plot in plots)
    locator = MaxNLocator(10 // columns, steps=[1, 1.2, 2.4, 3, 6, 10], integer=True)
    ticks = np.array([tick for tick in locator.tick_values(0, end) if 0 <= tick <= end])
    for position in range(rows * columns):
        row, column = divmod(position, columns)
        curves, table = axes[2 * row, column], axes[2 * row + 1, column]
        if position < len(plots):
            _draw_curves(curves, table, plots[position], levels, ticks, end, 42 if columns > 1 else 80)
            curves.set_ylabel("" if column else y_label)
        else:
            curves.set_axis_off()
            table.set_axis_off()
    return figure


def _draw_curves(
    axes: Axes, table: Axes, plot: Curves, levels: Sequence[str], ticks: np.ndarray, end: float, title_width: int
) -> None:
    for position, level in enumerate(levels):
        members = plot.outcome[plot.groups == level]
        colour = _RISK_COLOURS.get(level, PALETTE[position % len(PALETTE)])
        at_risk = np.zeros(len(ticks), dtype=int)
        if len(members):
            curve = kaplan_meier(members)
            at_risk, times = curve.at_risk(ticks), np.r_[0, curve.times]
            style = _LINE_STYLES[position % len(_LINE_STYLES)]
            axes.step(times, np.r_[1, curve.survival], style, where="post", color=colour, label=wrapped(level, 22))
            band = np.r_[1, curve.lower], np.r_[1, curve.upper]
            axes.fill_between(times, *band, step="post", color=colour, alpha=0.13, linewidth=0)
            censored = curve.n_censored > 0
            axes.plot(curve.times[censored], curve.survival[censored], "|", color=colour, markersize=5)
        for tick, number in zip(ticks, at_risk, strict=True):
            table.text(tick, position, str(number), ha="center", va="center", fontsize=8)
    limits = (-0.06 * end, 1.04 * end)
    axes.set(xlim=limits, ylim=(0, 1.02), xticks=ticks, xlabel="Months")
    axes.set_title(wrapped(plot.title, title_width), pad=17 if plot.note else 6)
    axes.text(0, 1.025, plot.note, transform=axes.transAxes, fontsize=8, color=GREY)
    axes.legend(loc="best", fontsize=8)
    table.set(xlim=limits, ylim=(len(levels) - 0.5, -0.5), xticks=[], frame_on=False)
    table.set_yticks(range(len(levels)), [wrapped(level, 22) for level in levels], fontsize=8)
    table.tick_params(length=0)
    table.set_title("Number at risk", fontsize=8, pad=2)


@drawn
def calibration_figure(table: pd.DataFrame) -> Figure:
    """One plot for each horizon of a `calibration_table`."""
    horizons = table["months"].unique()
    rows = -(-len(horizons) // 3)
    figure = Figure(figsize=(WIDTH, 2.6 * rows))
    for position, horizon in enumerate(horizons):
        axes = figure.add_subplot(rows, min(len(horizons), 3), position + 1)
        bins = table[table["months"] == horizon]
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        axes.vlines(bins["predicted"], bins["low"], bins["high"], color=PALETTE[0], linewidth=1)
        axes.plot(bins["predicted"], bins["observed"], "o-", markersize=4, linewidth=1, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title=f"{horizon} months", xlabel="Predicted survival")
        axes.set_ylabel("" if position % 3 else "Observed survival")
    return figure
