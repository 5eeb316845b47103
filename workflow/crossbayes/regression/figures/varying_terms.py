"""Figures of smooths and of groups. Each table has a `mean`, `q2.5` and `q97.5`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from crossbayes.report.figure_style import GREY, PALETTE, create_panel_grid, truncate_label

MAX_LABELLED_GROUPS = 40


def plot_smooths(curves: Sequence[pd.DataFrame]) -> Figure:
    figure, axes = create_panel_grid(len(curves), 2.6, gap=0.8, left=0.8)
    for axis, curve in zip(axes, curves, strict=True):
        axis.axhline(0, color=GREY, lw=0.7)
        band = curve["x"], curve["q2.5"], curve["q97.5"]
        axis.fill_between(*band, color=PALETTE[0], alpha=0.2, lw=0)
        axis.plot(curve["x"], curve["mean"], color=PALETTE[0])
        variable, term = (truncate_label(curve[key][0]) for key in ("variable", "term"))
        axis.set(xlabel=variable, ylabel=term)
    return figure


def plot_groups(batches: Sequence[pd.DataFrame]) -> Figure:
    """Plot a panel for each batch, with its groups sorted by their means."""
    label_count = max((n for n in map(len, batches) if n <= MAX_LABELLED_GROUPS), default=0)
    height = max(2.6, 0.7 + 0.1 * label_count)
    figure, axes = create_panel_grid(len(batches), height, gap=0.9, left=0.9)
    for axis, unsorted in zip(axes, batches, strict=True):
        batch, positions = unsorted.sort_values("mean"), np.arange(len(unsorted))
        is_labelled = len(batch) <= MAX_LABELLED_GROUPS
        axis.axvline(0, color=GREY, lw=0.7)
        ends = batch["q2.5"], batch["q97.5"]
        axis.hlines(positions, *ends, color=PALETTE[0], lw=1 if is_labelled else 0.5, alpha=0.6)
        axis.plot(batch["mean"], positions, "o", color=PALETTE[0], ms=3 if is_labelled else 1.2)
        labels = [truncate_label(group, 12) for group in batch["group"]] if is_labelled else []
        axis.set_yticks(positions[: len(labels)], labels, fontsize=6)
        term, factor = (truncate_label(batch[key][0]) for key in ("term", "factor"))
        axis.set(xlabel=term, ylabel=factor, ylim=(-1, len(batch)))
    return figure
