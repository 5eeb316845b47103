"""Marginal density curves and traces, with the exact density and the true value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from crossbayes.report import figure_style
from crossbayes.report.figure_style import FOREGROUND_COLOUR
from crossbayes.results.draws import Draws
from crossbayes.results.reference import Marginal

EXACT_LINE: dict[str, Any] = {"color": FOREGROUND_COLOUR, "lw": 0.9, "ls": (0, (1, 1.4))}
TRUTH_LINE: dict[str, Any] = {"color": FOREGROUND_COLOUR, "lw": 0.8, "ls": (0, (5, 3))}
SEGMENT_COUNT = 250
MAX_LABELLED_CHAINS = 6


def compute_axis_limits(samples: Sequence[np.ndarray]) -> tuple[float, float]:
    """Return limits that cover 99.96% of each sample, but truncate heavy tails."""
    quantiles = np.array([np.quantile(sample, [0.0002, 0.1, 0.9, 0.9998]) for sample in samples])
    minimum, low, high, maximum = quantiles.T
    margin = 2 * (high - low)
    return np.maximum(minimum, low - margin).min(), np.minimum(maximum, high + margin).max()


def draw_density(axis: Axes, sample: np.ndarray, limits: tuple[float, float], **line: Any) -> None:
    """Draw ArviZ's kernel density estimate, or a vertical line for a constant `sample`."""
    inside = sample[(sample >= limits[0]) & (sample <= limits[1])]
    if inside.size < 4 or np.ptp(inside) == 0:
        axis.axvline(np.median(sample), **line)
        return
    low, width = inside.min(), np.ptp(inside)
    grid, density, _ = array_stats.kde((inside - low) / width, bw="scott", grid_len=256)
    axis.plot(low + width * grid, density * inside.size / (sample.size * width), **line)


def finish_density(
    axis: Axes, limits: tuple[float, float], exact: Marginal | None, truth: float | None
) -> None:
    """Draw `exact` and `truth` where they are known, and hide the y axis."""
    if exact:
        grid, density = np.array(exact.grid), np.array(exact.density)
        low, high = exact.quantiles["q2.5"], exact.quantiles["q97.5"]
        shown = (grid >= min(limits[0], low)) & (grid <= max(limits[1], high))
        axis.plot(grid[shown], density[shown], **EXACT_LINE)
    if truth is not None:
        axis.axvline(truth, **TRUTH_LINE)
    axis.set_ylim(bottom=0)
    axis.set_yticks([])
    axis.spines["left"].set_visible(False)


def plot_traces(
    draws: Draws,
    colour: str,
    exact: Mapping[str, Marginal],
    truth: Mapping[str, float],
    x_label: str,
) -> Figure:
    figure, axes = figure_style.create_panels(
        len(draws.names), 2, 1.45, gap=0.25, legend_rows=1, width_ratios=(1.7, 1)
    )
    shades = figure_style.assign_chain_colours(colour, len(draws.values))
    for name, (trace, density) in zip(draws.names, axes, strict=True):
        trace.set_title(figure_style.truncate_label(name, 60), loc="left", fontweight="bold")
        chains = [chain[np.isfinite(chain)] for chain in draws[name]]
        if min(map(len, chains)) == 0:
            continue
        limits = compute_axis_limits(chains)
        for values, finite, shade in zip(draws[name], chains, shades, strict=True):
            indices = _find_segment_extremes(values)
            trace.plot(draws.iterations[indices], values[indices], color=shade, lw=0.4, alpha=0.75)
            draw_density(density, finite, limits, color=shade, linewidth=1)
        trace.margins(x=0.01)
        if name in truth:
            trace.axhline(truth[name], **TRUTH_LINE)
        finish_density(density, limits, exact.get(name), truth.get(name))
    axes[-1, 0].set_xlabel(x_label)
    axes[-1, 1].set_xlabel("value")

    handles: dict[str, Artist] = {}
    if 1 < len(shades) <= MAX_LABELLED_CHAINS:
        handles |= {f"chain {i}": Line2D([], [], color=c) for i, c in enumerate(shades, start=1)}
    handles |= build_reference_handles(draws.names, exact, truth)
    if handles:
        figure_style.add_legend(figure, handles, columns=8)
    return figure


def build_reference_handles(
    names: Sequence[str], exact: Mapping[str, Marginal], truth: Mapping[str, float]
) -> dict[str, Artist]:
    marks = {"exact": (exact, EXACT_LINE), "true value": (truth, TRUTH_LINE)}
    return {
        label: Line2D([], [], **line)
        for label, (known, line) in marks.items()
        if any(name in known for name in names)
    }


def _find_segment_extremes(chain: np.ndarray) -> np.ndarray:
    """Return the indices of each segment's minimum and maximum.

    A line through them looks like the full trace and, unlike thinning, keeps every extreme value.
    """
    length = -(-len(chain) // SEGMENT_COUNT)
    segments = np.pad(chain, (0, -len(chain) % length), mode="edge").reshape(-1, length)
    offsets = length * np.arange(len(segments))
    return np.union1d(offsets + segments.argmin(axis=1), offsets + segments.argmax(axis=1))
