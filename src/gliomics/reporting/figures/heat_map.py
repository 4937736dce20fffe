"""A table as a heat map."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from gliomics.reporting.figures.style import DIVERGING, INK, SEQUENTIAL, WIDTH, drawn, wrapped

MOST_LABELS = 50
_GROUP_NAMES_THAT_FIT = 45
_MISSING = "#d9dde1"


@drawn
def heat_map_figure(
    table: pd.DataFrame,
    colour_label: str,
    *,
    diverging: bool = False,
    limit: float | None = None,
    x_label: str = "",
    y_label: str = "",
    row_groups: pd.Series | None = None,
    column_groups: pd.Series | None = None,
    marks: pd.DataFrame | None = None,
) -> Figure:
    """Colours run from 0 to `limit` (default: the largest size), or from minus to plus `limit` if `diverging`.

    An axis with groups is sorted by them and shows their names in place of its own, so give groups for an axis of
    patients. Without groups it is labelled up to `MOST_LABELS` entries. True cells of `marks` get a dot, and missing
    cells are grey. With the same groups on both axes, only the rows are named.
    """
    rows, row_names = _ordered(table.index, row_groups)
    columns, column_names = _ordered(table.columns, column_groups)
    values = table.iloc[rows, columns].to_numpy(dtype=float)
    limit = limit or float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
    symmetric = column_groups is not None and column_groups is row_groups
    slanted = not symmetric and len(column_names) > 1 and max(map(len, column_names)) * len(column_names) > 60
    below = 0.045 * min(max(map(len, column_names), default=0), 48) if slanted else 0
    row_height = 0.25 if any("\n" in wrapped(name, 48) for name in row_names) else 0.19
    height = row_height * len(rows) if row_groups is None and len(rows) <= MOST_LABELS else 4.2
    figure = Figure(figsize=(WIDTH, max(height, 1.2) + 0.7 + below))
    axes = figure.subplots()
    colours = colormaps[DIVERGING if diverging else SEQUENTIAL].with_extremes(bad=_MISSING)
    image = axes.imshow(
        values, cmap=colours, vmin=-limit if diverging else 0, vmax=limit, aspect="auto", interpolation="nearest"
    )
    figure.colorbar(image, label=colour_label, shrink=min(1, 2.5 / max(height, 1.2)), aspect=25, pad=0.02)
    _label(axes, axes.yaxis, row_names, grouped=row_groups is not None)
    _label(axes, axes.xaxis, column_names, grouped=column_groups is not None)
    if symmetric:
        axes.set_xticks([])
    if slanted:
        for label in axes.get_xticklabels():
            label.set(rotation=55 if len(column_names) <= 25 else 90, va="center", ha="right", rotation_mode="anchor")
    if marks is not None:
        y, x = np.nonzero(marks.reindex_like(table).iloc[rows, columns].eq(True).to_numpy())
        axes.scatter(x, y, s=9, color=INK, edgecolors="white", linewidths=0.5)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.tick_params(length=0, labelsize=7.5)
    axes.spines[:].set(visible=True, linewidth=0.5)
    return figure


def _ordered(labels: pd.Index, groups: pd.Series | None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The positions in the order drawn, and the places that each name covers."""
    if groups is None:
        named = labels if len(labels) <= MOST_LABELS else []
        return np.arange(len(labels)), {str(name): np.array([place]) for place, name in enumerate(named)}
    codes, names = pd.factorize(groups.reindex(labels), sort=True, use_na_sentinel=False)
    order = np.argsort(codes, kind="stable")
    return order, {str(name): np.flatnonzero(codes[order] == code) for code, name in enumerate(names)}


def _label(axes: Axes, axis: Axis, names: dict[str, np.ndarray], grouped: bool) -> None:
    """Where two groups' names would overlap, the smaller group goes without."""
    room = sum(map(len, names.values())) / _GROUP_NAMES_THAT_FIT if grouped else 0
    shown: dict[str, float] = {}
    for name, places in sorted(names.items(), key=lambda item: -len(item[1])):
        if all(abs(places.mean() - taken) >= room for taken in shown.values()):
            shown[name] = places.mean()
    ordered = sorted(shown, key=shown.__getitem__)
    axis.set_ticks([shown[name] for name in ordered], [wrapped(name, 48) for name in ordered])
    if grouped:
        line = axes.axhline if axis is axes.yaxis else axes.axvline
        for places in list(names.values())[1:]:
            line(places[0] - 0.5, color=INK, linewidth=0.4)
