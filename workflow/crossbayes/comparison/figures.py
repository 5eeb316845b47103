"""Figures that compare all fits: densities, intervals and efficiency."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from crossbayes.diagnostics.figures import marginals
from crossbayes.report import figure_style
from crossbayes.report.figure_style import create_titled_grid
from crossbayes.results.fit import Fit
from crossbayes.results.reference import Marginal
from crossbayes.utils.formatting import format_number

LEGEND_COLUMNS = 6
DISAGREEMENT_MARK = "≠"


def plot_densities(
    fits: Sequence[Fit],
    names: Sequence[str],
    colours: Mapping[str, str],
    exact: Mapping[str, Marginal],
    truth: Mapping[str, float],
    disagreeing: Collection[str] = (),
) -> Figure:
    styles: dict[str, dict[str, Any]] = {
        fit.name: {"color": colours[fit.name], "linestyle": "-" if fit.is_mcmc else "-."}
        for fit in fits
    }
    handles: dict[str, Artist] = {name: Line2D([], [], **style) for name, style in styles.items()}
    handles |= marginals.build_reference_handles(names, exact, truth)
    columns = LEGEND_COLUMNS if max(map(len, handles)) < 12 else 4
    legend_rows = -(-len(handles) // columns)
    figure, axes = create_titled_grid(names, 2.0, left=0.2, gap=0.3, legend_rows=legend_rows)
    for name, axis in axes.items():
        samples = {fit.name: fit.draws[name].ravel() for fit in fits if name in fit.draws.names}
        limits = marginals.compute_axis_limits(list(samples.values()))
        for fit, sample in samples.items():
            marginals.draw_density(axis, sample, limits, linewidth=1.2, **styles[fit])
        marginals.finish_density(axis, limits, exact.get(name), truth.get(name))
    _mark_titles(axes, disagreeing)
    figure_style.add_legend(figure, handles, columns)
    return figure


def plot_intervals(
    summary: pd.DataFrame,
    names: Sequence[str],
    colours: Mapping[str, str],
    disagreeing: Collection[str] = (),
) -> Figure:
    order = list(summary["fit"].unique())
    height = 0.75 + 0.2 * len(order)
    figure, axes = create_titled_grid(names, height, left=_measure_label_width(order), gap=0.3)
    for i, (name, axis) in enumerate(axes.items()):
        rows = summary[summary["parameter"] == name]
        positions = [order.index(fit) for fit in rows["fit"]]
        row_colours = [colours.get(fit, figure_style.FOREGROUND_COLOUR) for fit in rows["fit"]]
        axis.hlines(positions, rows["q2.5"], rows["q97.5"], colors=row_colours, linewidth=1)
        axis.hlines(positions, rows["q25"], rows["q75"], colors=row_colours, linewidth=3.5)
        axis.scatter(rows["q50"], positions, s=16, c="white", edgecolors=row_colours, zorder=3)
        if rows["truth"].notna().any():
            axis.axvline(rows["truth"].max(), **marginals.TRUTH_LINE)
        labelled = order if i % figure_style.GRID_COLUMNS == 0 else []
        axis.set_yticks(range(len(labelled)), map(figure_style.truncate_label, labelled))
        axis.set_ylim(len(order) - 0.4, -0.6)
        axis.tick_params(axis="y", length=0)
        axis.spines["left"].set_visible(False)
    _mark_titles(axes, disagreeing)
    return figure


def plot_efficiency(efficiency: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """`efficiency` holds the fits that have an ESS per second. Those without a rank are hatched."""
    rows = efficiency.sort_values(["rank", "ess_per_second"], ascending=[True, False])
    fits, speeds = list(rows["fit"]), rows["ess_per_second"].to_numpy()
    height = 0.75 + 0.28 * len(rows)
    figure, axes = figure_style.create_panels(1, 1, height, left=_measure_label_width(fits))
    axis = axes[0, 0]
    bars = axis.barh(np.arange(len(fits)), speeds, 0.65, color=[colours[fit] for fit in fits])
    labels = []
    for bar, speed, unranked in zip(bars, speeds, rows["rank"].isna(), strict=True):
        labels.append(format_number(float(f"{speed:.3g}")) + (" (not ranked)" if unranked else ""))
        if unranked:
            bar.set(hatch="////", alpha=0.5)
    axis.bar_label(bars, labels, padding=3, fontsize="small")
    axis.set_yticks(range(len(fits)), map(figure_style.truncate_label, fits))
    axis.invert_yaxis()
    if speeds.max() > 100 * speeds.min():
        axis.set(xscale="log", xlim=(speeds.min() / 5, speeds.max() * 8))
    else:
        axis.set_xlim(0, speeds.max() * 1.25)
    axis.xaxis.set_major_formatter(EngFormatter(sep=""))
    axis.set_xlabel("smallest bulk ESS per second of sampling")
    axis.tick_params(axis="y", length=0)
    sns.despine(ax=axis)
    return figure


def _mark_titles(axes: Mapping[str, Axes], disagreeing: Collection[str]) -> None:
    for name in axes.keys() & disagreeing:
        title = axes[name].title
        title.set(text=f"{title.get_text()} {DISAGREEMENT_MARK}", color=figure_style.ALERT_COLOUR)


def _measure_label_width(labels: Sequence[str]) -> float:
    return 0.25 + 0.068 * max(len(figure_style.truncate_label(label)) for label in labels)
