"""Figures of a censored regression: its fit, its effects and its checks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from crossbayes.regression.censoring.response_data import (
    EXACT,
    INTERVAL,
    LEFT,
    RIGHT,
    build_response_data,
)
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.predictive_checks import Replicates, compute_residuals
from crossbayes.report.figure_style import (
    FOREGROUND_COLOUR,
    GREY,
    PALETTE,
    add_legend,
    create_panels,
    truncate_label,
)

MAX_POINTS = 3_000
MARKER_STYLES = {
    EXACT: ("Exact", "o", GREY),
    LEFT: ("Left-censored", "v", PALETTE[5]),
    RIGHT: ("Right-censored", "^", PALETTE[3]),
    INTERVAL: ("Interval-censored", "s", PALETTE[1]),
}
CURVE_STYLES = ((PALETTE[0], "-"), (PALETTE[2], "--"), (FOREGROUND_COLOUR, ":"))


def plot_fitted_curves(
    regression: ModelFrame, name: str, grid: np.ndarray, curves: Mapping[str, pd.DataFrame]
) -> Figure:
    """Plot the rows by the predictor `name`, each curve's `mean`, and the first's interval."""
    x, side, response = regression.values[name], regression.side, regression.response_name
    y = build_response_data(regression.bounds.lower, regression.bounds.upper)["y"]
    figure, axes = create_panels(row_height=3.3, legend_rows=1 + (len(set(side)) + len(curves) > 5))
    axis = axes[0, 0]
    _draw_points(axis, x, y, side)
    for (label, curve), (colour, line_style) in zip(curves.items(), CURVE_STYLES, strict=False):
        axis.plot(grid, curve["mean"], line_style, color=colour, label=label)
    first = next(iter(curves.values()))
    axis.fill_between(grid, first["q2.5"], first["q97.5"], color=PALETTE[0], alpha=0.2, lw=0)
    axis.set(xlabel=truncate_label(name, 60), ylabel=truncate_label(response, 40))
    add_legend(figure, _get_legend_handles(axis), columns=5)
    return figure


def plot_effects(effects: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Plot a panel for each effect in `titles`, with an interval for each term."""
    terms = list(dict.fromkeys(effects["term"]))
    labels = [truncate_label(term) for term in terms]
    left = 0.3 + 0.068 * max(map(len, labels))
    figure, axes = create_panels(1, len(titles), 0.85 + 0.22 * len(terms), left=left, gap=0.22)
    for axis, (effect, title) in zip(axes[0], titles.items(), strict=True):
        rows = effects[effects["effect"] == effect]
        positions = [terms.index(term) for term in rows["term"]]
        axis.axvline(0, color=GREY, lw=0.7)
        axis.hlines(positions, rows["q2.5"], rows["q97.5"], color=PALETTE[0], lw=1.4)
        axis.plot(rows["mean"], positions, "o", color=PALETTE[0], ms=3.5)
        axis.locator_params(axis="x", nbins=3)
        axis.set_yticks(range(len(terms)), labels if axis is axes[0, 0] else [])
        axis.set(ylim=(len(terms) - 0.4, -0.6))
        axis.set_title(title, fontsize="medium")
    figure.supxlabel("Average effect", fontsize="medium")
    return figure


def plot_checks(analysis: Analysis, replicates: Replicates | None) -> Figure:
    """Plot `replicates`, if given, above the residuals."""
    side, response = analysis.regression.side, analysis.regression.response_name
    fitted, residuals = compute_residuals(analysis, analysis.derive_seed("residuals"))
    figure, axes = create_panels(1 + (replicates is not None), 2, 2.3, gap=0.75, legend_rows=1)
    if replicates is not None:
        _draw_replicate_curves(axes[0, 0], replicates, response)
        _draw_censored_proportions(axes[0, 1], replicates)
    scatter, quantiles = axes[-1]
    scatter.axhline(0, color=FOREGROUND_COLOUR, lw=0.7)
    _draw_points(scatter, fitted, residuals, side)
    scatter.set(xlabel="Fitted latent mean", ylabel="Standardised residual")
    order = np.argsort(residuals)
    expected = analysis.predictor.family.ppf((np.arange(len(order)) + 0.5) / len(order))
    quantiles.axline((0, 0), slope=1, color=FOREGROUND_COLOUR, lw=0.7)
    _draw_points(quantiles, expected, residuals[order], side[order])
    quantiles.set(xlabel="Normal quantile", ylabel="Standardised residual")
    replicate_handles = {} if replicates is None else _get_legend_handles(axes[0, 0])
    add_legend(figure, replicate_handles | _get_legend_handles(scatter))
    return figure


def _get_legend_handles(axis: Axes) -> dict[str, Artist]:
    handles, labels = axis.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def _draw_points(axis: Axes, x: np.ndarray, y: np.ndarray, side: np.ndarray) -> None:
    """Draw `MAX_POINTS` evenly spaced rows at most, plus those with the most extreme `y`."""
    indices = np.linspace(0, len(x) - 1, min(len(x), MAX_POINTS)).astype(int)
    if len(indices) < len(x):
        order = np.argsort(y)
        indices = np.union1d(indices, [order[:25], order[-25:]])
    size = 4.5 if len(indices) < 50 else 3.2 if len(indices) < 300 else 2
    for kind, (label, marker, colour) in MARKER_STYLES.items():
        if (rows := indices[side[indices] == kind]).size:
            axis.plot(x[rows], y[rows], marker, color=colour, ms=size + (kind != EXACT), mew=0,
                      alpha=0.75, label=label)  # fmt: skip


def _draw_replicate_curves(axis: Axes, replicates: Replicates, response: str) -> None:
    low, high = np.quantile(replicates.curves[1:], [0.025, 0.975], axis=0)
    band = {"color": PALETTE[0], "alpha": 0.3, "lw": 0, "label": "Replicates"}
    axis.fill_between(replicates.grid, low, high, step="post", **band)  # type: ignore[arg-type]
    observed = replicates.curves[0]
    axis.step(replicates.grid, observed, where="post", color=FOREGROUND_COLOUR, lw=1, label="Data")
    axis.set(xlabel=truncate_label(response, 40), ylabel="Known to be at or below")
    axis.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_censored_proportions(axis: Axes, replicates: Replicates) -> None:
    if not replicates.proportions:
        axis.set_axis_off()
        axis.text(0.5, 0.5, "No row is censored", color=GREY, ha="center", va="center")
        return
    axis.use_sticky_edges = False
    for position, proportions in enumerate(replicates.proportions.values()):
        ends = np.quantile(proportions[1:], [0.025, 0.25, 0.75, 0.975])
        axis.barh(position, ends[3] - ends[0], 0.3, ends[0], color=PALETTE[0], alpha=0.3, lw=0)
        axis.barh(position, ends[2] - ends[1], 0.3, ends[1], color=PALETTE[0], alpha=0.4, lw=0)
        observed = proportions[0]
        axis.vlines(observed, position - 0.28, position + 0.28, color=FOREGROUND_COLOUR, lw=1.5)
    kinds = [kind.removesuffix("-censored").capitalize() for kind in replicates.proportions]
    axis.set_yticks(range(len(kinds)), kinds)
    axis.set(xlabel="Share of rows censored", ylim=(len(kinds) - 0.2, -0.8))
    axis.xaxis.set_major_formatter(PercentFormatter(1))
