"""Figures of a simulation study: a measure across the grid, zip plots, and rank ECDFs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from crossbayes.report.figure_style import (
    ALERT_COLOUR,
    FOREGROUND_COLOUR,
    GREY,
    add_legend,
    create_panels,
    truncate_label,
)

MARKERS = "osD^vP"
LEGEND_COLUMNS = 4
COVERING_COLOUR = "#a6bddb"
# Small gaps suffice, since only the outer panels have titles and axis labels.
SPACING: dict[str, Any] = {"gap": 0.2, "between_rows": 0.32}


def plot_measure_across_grid(
    rows: pd.DataFrame, measure: str, axis_name: str, colours: Mapping[str, str], ideal: float
) -> Figure:
    """`rows` has `parameter`, `facet`, `x`, `fit`, `value`, `low` and `high`."""
    parameters, facets, levels = (list(rows[key].unique()) for key in ("parameter", "facet", "x"))
    shape, legend_rows = (len(parameters), len(facets)), -(-len(colours) // LEGEND_COLUMNS)
    height = max(1.5, 3 / len(parameters))
    figure, axes = create_panels(*shape, height, left=0.8, legend_rows=legend_rows, **SPACING)
    styles: dict[str, dict[str, Any]] = {
        fit: {"color": colour, "marker": MARKERS[i % len(MARKERS)], "markersize": 3.2}
        for i, (fit, colour) in enumerate(colours.items())
    }
    # Horizontal offsets, so that fits with equal values do not overlap.
    offsets = {fit: 0.4 * ((i + 0.5) / len(colours) - 0.5) for i, fit in enumerate(colours)}
    for (parameter, facet, fit), part in rows.groupby(["parameter", "facet", "fit"], sort=False):
        axis = axes[parameters.index(parameter), facets.index(facet)]
        x = np.array([levels.index(level) for level in part["x"]]) + offsets[fit]
        axis.plot(x, part["value"], linewidth=0.9, **styles[fit])
        axis.vlines(x, part["low"], part["high"], colours[fit], linewidth=0.9)
    step = -(-len(levels) * len(facets) // 16)
    tick_labels = [truncate_label(level, 14) for level in levels[::step]]
    for axis in axes.flat:
        axis.axhline(ideal, color=GREY, linewidth=0.7, linestyle="--", zorder=0)
        axis.set_xticks(range(0, len(levels), step), tick_labels)
        axis.set_xlim(-0.4, len(levels) - 0.6)
        if ideal:
            axis.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    row_labels = [f"{measure}\nof {truncate_label(name, 16)}" for name in parameters]
    _label_panels(axes, [_wrap_title(facet) for facet in facets], row_labels, axis_name)
    figure.align_ylabels()
    handles = {fit: Line2D([], [], linewidth=0.9, **style) for fit, style in styles.items()}
    add_legend(figure, handles, LEGEND_COLUMNS)
    return figure


def plot_zip(
    rows: pd.DataFrame, fits: Sequence[str], cells: Mapping[int, str], parameter: str
) -> Figure:
    """`rows` holds one parameter's replicates. Each interval is drawn minus its true value."""
    height = min(2.6, max(1.0, 7 / len(cells)))
    figure, axes = create_panels(len(cells), len(fits), height, left=0.95, legend_rows=1, **SPACING)
    figure.supylabel("centile of |z|", x=0.01, fontsize="medium")
    for (cell, fit), part in rows[rows["fit"].isin(fits)].groupby(["cell", "fit"]):
        axis = axes[list(cells).index(cell), fits.index(fit)]
        ordered = part.iloc[np.argsort(((part["mean"] - part["truth"]) / part["sd"]).abs())]
        low, high = (ordered[end] - ordered["truth"] for end in ("q2.5", "q97.5"))
        centiles = (np.arange(len(part)) + 0.5) / len(part) * 100
        colours = np.where((low <= 0) & (high >= 0), COVERING_COLOUR, ALERT_COLOUR).tolist()
        axis.hlines(centiles, low, high, colours, linewidth=min(2, max(0.3, 75 / len(part))))
    for axis in axes.flat:
        axis.axvline(0, color=FOREGROUND_COLOUR, linewidth=0.7)
        axis.axhline(95, color=FOREGROUND_COLOUR, linewidth=0.5, linestyle="--")
        axis.set(ylim=(0, 101), yticks=[0, 50, 95])
        axis.yaxis.label.set_size("x-small")
    titles = [truncate_label(fit, 22) for fit in fits]
    settings = [label.split(", ")[:3] for label in cells.values()]
    row_labels = ["\n".join(truncate_label(text, 18) for text in texts) for texts in settings]
    _label_panels(axes, titles, row_labels, f"{truncate_label(parameter, 14)} − truth", "xlim")
    lines = {"covers the truth": COVERING_COLOUR, "misses it": ALERT_COLOUR}
    add_legend(figure, {text: Line2D([], [], color=colour) for text, colour in lines.items()})
    return figure


def plot_ecdf_differences(
    curves: Mapping[tuple[str, str], np.ndarray], colours: Mapping[str, str]
) -> Figure:
    """`curves[fit, quantity]` has the rows x, ECDF - x, lower band - x and upper band - x."""
    fits, quantities = (list(dict.fromkeys(names)) for names in zip(*curves, strict=True))
    height = max(1.25, 2.4 / len(fits))
    figure, axes = create_panels(len(fits), len(quantities), height, left=0.95, **SPACING)
    figure.supylabel("ECDF − uniform", x=0.01, fontsize="medium")
    for (fit, quantity), (x, difference, low, high) in curves.items():
        axis = axes[fits.index(fit), quantities.index(quantity)]
        axis.fill_between(x, low, high, color=GREY, alpha=0.25, linewidth=0)
        axis.plot(x, difference, color=colours[fit], linewidth=1.1)
        outside = (difference < low) | (difference > high)
        axis.plot(x[outside], difference[outside], ".", color=FOREGROUND_COLOUR, markersize=2)
    for axis in axes.flat:
        axis.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    titles = [truncate_label(quantity, 20) for quantity in quantities]
    _label_panels(axes, titles, [truncate_label(fit, 16) for fit in fits], "fractional rank")
    return figure


def _label_panels(
    axes: np.ndarray, titles: list[str], row_labels: list[str], x_label: str, shared: str = "ylim"
) -> None:
    """Label the outer panels, and give the panels of each row the same `shared` limits."""
    for top, bottom, title in zip(axes[0], axes[-1], titles, strict=True):
        top.set_title(title)
        bottom.set_xlabel(x_label)
    for row, label in zip(axes, row_labels, strict=True):
        row[0].set_ylabel(label)
        limits = np.array([getattr(axis, f"get_{shared}")() for axis in row])
        margin = 0.03 * np.ptp(limits)
        for axis in row:
            axis.set(**{shared: (limits.min() - margin, limits.max() + margin)})
            axis.tick_params(labelleft=axis is row[0])


def _wrap_title(title: str) -> str:
    return title if len(title) <= 26 else "\n".join(map(truncate_label, title.split(", ", 1)))
