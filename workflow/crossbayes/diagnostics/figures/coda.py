"""CODA's figures. Each shows several fits, from their draws by fit name."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from crossbayes.diagnostics.correlation import (
    autocorrelation,
    cross_correlation,
    partial_autocorrelation,
)
from crossbayes.diagnostics.plot_statistics import compute_geweke_path, compute_psrf_path
from crossbayes.diagnostics.stationarity import Z_95
from crossbayes.report.figure_style import (
    FOREGROUND_COLOUR,
    GREY,
    add_legend,
    create_panel_grid,
    create_titled_grid,
    truncate_label,
)
from crossbayes.results.draws import Draws

MAX_LAG = 50
MAX_CHAINS = 8
MAX_ANNOTATED_PARAMETERS = 6  # the largest heat map whose cells show their values

DrawsByFit = Mapping[str, Draws]
Colours = Mapping[str, str]


def plot_geweke(fits: DrawsByFit, colours: Colours) -> Figure:
    figure, axes = _create_parameter_panels(fits, colours, "draws discarded", "Geweke z")
    for fit, draws in fits.items():
        discarded, z = compute_geweke_path(draws)
        for i, name in enumerate(draws.names):
            _draw_lines(axes[name], discarded, z[:, :MAX_CHAINS, i].T, colours[fit], alpha=0.75)
    for axis in _finalize_panels(axes):
        axis.axhspan(-Z_95, Z_95, color=GREY, alpha=0.18, linewidth=0, zorder=0)
    return figure


def plot_shrink_factor(fits: DrawsByFit, colours: Colours) -> Figure:
    figure, axes = _create_parameter_panels(fits, colours, "last iteration used", "shrink factor")
    for fit, draws in fits.items():
        iterations, factors = compute_psrf_path(draws)
        for i, name in enumerate(draws.names):
            _draw_lines(axes[name], iterations, factors[:, i].T, colours[fit], ls=["-", ":"])
    for axis in _finalize_panels(axes):
        axis.axhline(1, color=GREY, linewidth=0.6, zorder=0)
        axis.ticklabel_format(axis="y", useOffset=False)
    return figure


def plot_autocorrelation(fits: DrawsByFit, colours: Colours, partial: bool = False) -> Figure:
    """Plot the ACF, or with `partial` the PACF, averaged over each fit's chains."""
    function = partial_autocorrelation if partial else autocorrelation
    label = "partial ACF" if partial else "autocorrelation"
    figure, axes = _create_parameter_panels(fits, colours, "lag, in kept draws", label)
    lags = np.arange(int(partial), MAX_LAG + 1)
    for fit, draws in fits.items():
        table = function(draws, lags).drop(columns="note").groupby("parameter").mean()
        for name in draws.names:
            _draw_lines(axes[name], lags, table.loc[[name]].to_numpy(), colours[fit])
    for axis in _finalize_panels(axes):
        axis.axhline(0, color=GREY, linewidth=0.6, zorder=0)
        axis.set_ylim(min(-0.15, axis.get_ylim()[0]), 1.05)
    return figure


def plot_cross_correlation(fits: DrawsByFit) -> Figure:
    """Plot one heat map per fit."""
    figure, axes = create_panel_grid(len(fits), 3.7 if len(fits) == 1 else 2.5, left=0.95, gap=0.85)
    for axis, (fit, draws) in zip(axes, fits.items(), strict=True):
        # Reserve margins for the rotated tick labels and the colour bar.
        box, offset = axis.get_position(), 0.3 / figure.get_figheight()
        axis.set_position((0.96 * box.x0, box.y0 + offset, 0.96 * box.width, box.height - offset))
        matrix = cross_correlation(draws).to_numpy()
        axis.set_facecolor("#cccccc")
        image = axis.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
        labels = [truncate_label(name, 13) for name in draws.names]
        size = 7 if len(fits) == 1 or len(labels) <= MAX_ANNOTATED_PARAMETERS else 5.5
        axis.set_xticks(range(len(labels)), labels, rotation=45, ha="right", fontsize=size)
        axis.set_yticks(range(len(labels)), labels, fontsize=size)
        axis.tick_params(length=0, pad=2)
        axis.spines[:].set_visible(False)
        axis.set_title(truncate_label(fit))
        if len(labels) <= MAX_ANNOTATED_PARAMETERS:
            _annotate_correlations(axis, matrix)
    bar = axes[-1].inset_axes((1.03, 0, 0.04, 1))
    figure.colorbar(image, cax=bar, ticks=[-1, 0, 1]).outline.set_linewidth(0)
    return figure


def _annotate_correlations(axis: Axes, matrix: np.ndarray) -> None:
    for column, row in combinations(range(len(matrix)), 2):
        if np.isfinite(value := matrix[row, column]):
            colour = "white" if abs(value) > 0.6 else FOREGROUND_COLOUR
            text = f"{value:z.2f}".replace("-", "−")
            axis.text(column, row, text, color=colour, fontsize=5.5, ha="center", va="center")


def _create_parameter_panels(
    fits: DrawsByFit, colours: Colours, x_label: str, y_label: str
) -> tuple[Figure, dict[str, Axes]]:
    names = list(dict.fromkeys(name for draws in fits.values() for name in draws.names))
    figure, axes = create_titled_grid(names, 1.75, legend_rows=int(len(fits) > 1))
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium", x=0.01)
    if len(fits) > 1:
        add_legend(figure, {fit: Line2D([], [], color=colours[fit]) for fit in fits})
    return figure, axes


def _draw_lines(axis: Axes, x: np.ndarray, rows: np.ndarray, colour: str, **style: Any) -> None:
    if np.isfinite(rows).any():
        segments = [np.column_stack([x, y]) for y in rows]
        axis.add_collection(LineCollection(segments, colors=colour, lw=0.9, **style))


def _finalize_panels(axes: Mapping[str, Axes]) -> Iterator[Axes]:
    """Yield the panels that have lines, and mark the others as undefined."""
    for axis in axes.values():
        if axis.collections:
            axis.autoscale_view()
            yield axis
        else:
            mark_undefined(axis)


def mark_undefined(axis: Axes) -> None:
    axis.set(xticks=[], yticks=[])
    axis.text(0.5, 0.5, "undefined", color=GREY, ha="center", transform=axis.transAxes)
