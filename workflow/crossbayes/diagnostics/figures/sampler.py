"""Rank, energy and pairs figures. Each shows several fits, from their draws by fit name."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from crossbayes.diagnostics.figures.coda import MAX_CHAINS, Colours, DrawsByFit, mark_undefined
from crossbayes.diagnostics.funnel import thin_indices
from crossbayes.diagnostics.plot_statistics import compute_rank_histogram
from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.report.figure_style import (
    ALERT_COLOUR,
    FOREGROUND_COLOUR,
    GREY,
    add_legend,
    assign_chain_colours,
    create_panel_grid,
    create_panels,
    truncate_label,
)

MAX_POINTS = 4_000
MAX_DIVERGENT_POINTS = 1_000
LOG_AXIS_RATIO = 30  # of the 99% to the 1% quantile, above which a positive x axis is logarithmic


def plot_ranks(fits: DrawsByFit, colours: Colours) -> Figure:
    """Plot rank histograms, with a row per fit and a band per chain."""
    column_count = max(len(draws.names) for draws in fits.values())
    figure, axes = create_panels(len(fits), column_count, 1.5 if len(fits) > 1 else 2.2, gap=0.15)
    for row, (fit, draws) in zip(axes, fits.items(), strict=True):
        bin_count = int(np.clip(draws.values.shape[1] // 20, 4, 20))
        usable = RescaledDraws(draws.values).usable
        for axis, name, is_usable in zip(row, draws.names, usable, strict=False):
            axis.set_title(truncate_label(name, 70 // max(3, column_count)), fontweight="bold")
            if is_usable:
                frequencies = compute_rank_histogram(draws[name], bin_count)[:MAX_CHAINS]
                _draw_rank_bands(axis, frequencies, colours[fit])
            else:
                mark_undefined(axis)
        for axis in row[1:]:
            axis.set_yticks([])
        for unused in row[len(draws.names) :]:
            unused.remove()
        row[0].set_ylabel(f"{truncate_label(fit, 17)}\nchain" if len(fits) > 1 else "chain")
    figure.supxlabel("rank among the draws of all chains, from low to high", fontsize="medium")
    return figure


def _draw_rank_bands(axis: Axes, frequencies: np.ndarray, colour: str) -> None:
    chain_count, edges = len(frequencies), np.linspace(0, 1, frequencies.shape[1] + 1)
    expected = 1 / max(1.5, 1.05 * frequencies.max())
    baselines, shades = np.arange(chain_count)[::-1], assign_chain_colours(colour, chain_count)
    for baseline, heights, shade in zip(baselines, expected * frequencies, shades, strict=True):
        tops = baseline + np.append(heights, 0)
        axis.fill_between(edges, baseline, tops, step="post", color=shade, linewidth=0)
    axis.hlines(baselines + expected, 0, 1, color=FOREGROUND_COLOUR, linewidth=0.5, linestyles="--")
    axis.set_yticks(baselines + 0.4, [str(i + 1) for i in range(chain_count)])
    axis.set(xticks=[], xlim=(0, 1), ylim=(0, chain_count))
    axis.tick_params(length=0)
    axis.spines["left"].set_visible(False)


def plot_energy(fits: DrawsByFit, colours: Colours) -> Figure:
    figure, axes = create_panel_grid(len(fits), 2.0, legend_rows=1, left=0.3, gap=0.3)
    for axis, (fit, draws) in zip(axes, fits.items(), strict=True):
        energy = draws.stats["energy"]
        marginal, steps = (energy - energy.mean(axis=1, keepdims=True)).ravel(), np.diff(energy)
        low, high = np.quantile(np.append(marginal, steps), [0.001, 0.999])
        bin_count = int(np.clip(np.sqrt(marginal.size), 10, 50))
        filled, outline = (np.histogram(x, bin_count, (low, high)) for x in (marginal, steps))
        axis.stairs(filled[0] / marginal.size, filled[1], fill=True, color=colours[fit], alpha=0.6)
        axis.stairs(outline[0] / steps.size, outline[1], color=FOREGROUND_COLOUR, linewidth=0.9)
        axis.set(title=truncate_label(fit), yticks=[])
        axis.spines["left"].set_visible(False)
    figure.supxlabel("energy", fontsize="medium")
    step_handle = Line2D([], [], color=FOREGROUND_COLOUR)
    add_legend(figure, {"energy less its mean": Patch(color=GREY), "change": step_handle})
    return figure


def plot_divergent_pairs(fits: DrawsByFit, pairs: Sequence[tuple[str, str, str]]) -> Figure:
    """Return scatter plots of pairs of parameters, with the divergent transitions marked.

    Args:
        fits: The draws by fit name. Each needs the sampler statistic `diverging`.
        pairs: For each panel, the names of its fit, x parameter and y parameter.
    """
    figure, axes = create_panel_grid(len(pairs), 2.7, legend_rows=1, gap=0.8, left=0.8)
    for axis, (fit, x_name, y_name) in zip(axes, pairs, strict=True):
        draws = fits[fit]
        x, y = draws[x_name].ravel(), draws[y_name].ravel()
        diverging = draws.stats["diverging"].ravel() != 0
        normal = thin_indices(np.flatnonzero(~diverging), MAX_POINTS)
        divergent = thin_indices(np.flatnonzero(diverging), MAX_DIVERGENT_POINTS)
        # Grey, since a fit's colour could be mistaken for ALERT_COLOUR.
        axis.plot(x[normal], y[normal], ".", ms=3.5, mew=0, color=GREY, alpha=0.35, rasterized=True)
        axis.plot(x[divergent], y[divergent], "o", ms=2.8, mew=0, color=ALERT_COLOUR, alpha=0.8)
        axis.set(xlabel=truncate_label(x_name), ylabel=truncate_label(y_name))
        axis.set_title(truncate_label(fit))
        if y.min() > 0:
            axis.set_yscale("log")
            _label_log_axis(axis.yaxis, y)
        if x.min() > 0 and np.quantile(x, 0.99) > LOG_AXIS_RATIO * np.quantile(x, 0.01):
            axis.set_xscale("log")
            _label_log_axis(axis.xaxis, x)
        else:
            _clip_x_axis(axis, x[normal], x[divergent])
    colours = {"draw": GREY, "divergent transition": ALERT_COLOUR}
    handles = {label: Line2D([], [], color=c, ls="", marker="o") for label, c in colours.items()}
    add_legend(figure, handles)
    return figure


def _clip_x_axis(axis: Axes, normal: np.ndarray, divergent: np.ndarray) -> None:
    """Exclude outliers from the x range, since they would compress the funnel."""
    axis.locator_params(axis="x", nbins=3)
    ends = np.concatenate([np.quantile(x, [0.02, 0.98]) for x in (normal, divergent) if len(x)])
    if margin := np.ptp(ends) / 2:
        left, right = axis.get_xlim()
        axis.set_xlim(max(left, ends.min() - margin), min(right, ends.max() + margin))


def _label_log_axis(axis: Axis, values: np.ndarray) -> None:
    """Use decimal tick labels: the default ones need mathtext, which the style disables."""
    decades = np.log10(values.max() / values.min())
    if decades < 1:
        axis.set_major_locator(MaxNLocator(4))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 3) if decades < 2.5 else (1,), numticks=7))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
