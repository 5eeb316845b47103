"""The shared figure style and panel layout. Importing this module sets Matplotlib's style."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from crossbayes.config.figures import FigureOptions

FIGURE_WIDTH = 7.2  # inches: the text width of a journal page
GRID_COLUMNS = 3
DIGIT_WIDTH = 0.085  # inches per digit of a tick label
FOREGROUND_COLOUR, GREY, ALERT_COLOUR = "#222222", "#8a8a8a", "#d7191c"
# Okabe and Ito's colour-blind-safe colours, then Paul Tol's. They repeat after twelve fits.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#44AA99", "#DDCC77", "#AA4499"),
)

sns.set_theme(context="paper", style="ticks", font="DejaVu Sans", font_scale=0.92)
mpl.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.7,
        "axes.titley": 1.0,  # a fixed position avoids measuring every tick label
        "xtick.major.size": 3,
        "ytick.major.size": 3,
        "xtick.major.width": 0.7,
        "ytick.major.width": 0.7,
        "legend.frameon": False,
        "text.parse_math": False,  # a "$" in a parameter name is literal
        "pdf.fonttype": 42,  # journals reject Type 3 fonts
    }
)


def assign_fit_colours(names: Sequence[str]) -> dict[str, str]:
    """Return a colour by fit name. Pass all `names` of the study, in order, so figures match."""
    return {name: PALETTE[i % len(PALETTE)] for i, name in enumerate(names)}


def assign_chain_colours(colour: str, chain_count: int) -> list[tuple[float, float, float]]:
    """Return `chain_count` shades of `colour`, from dark to light."""
    if chain_count == 1:
        return [mpl.colors.to_rgb(colour)]
    return [sns.set_hls_values(colour, l=value) for value in np.linspace(0.25, 0.75, chain_count)]


def create_panels(
    row_count: int = 1,
    column_count: int = 1,
    row_height: float = 1.9,
    *,
    left: float = 0.7,
    gap: float = 0.55,
    between_rows: float = 0.62,
    legend_rows: int = 0,
    width_ratios: Sequence[float] | None = None,
) -> tuple[Figure, np.ndarray]:
    """Return a figure and its 2-D array of axes. Lengths are in inches.

    Args:
        row_count, column_count: The shape of the grid.
        row_height: The height of a panel plus `between_rows`.
        left: The left margin.
        gap, between_rows: The horizontal and vertical spacing of the panels.
        legend_rows: The lines to reserve above the panels for `add_legend`.
        width_ratios: The columns' relative widths; equal by default.
    """
    # The margins are fixed, because automatic layout doubles the rendering time.
    top, bottom, right = 0.3 + 0.22 * legend_rows, 0.5, 0.2
    panel_height = row_height - between_rows
    height = top + bottom + row_count * panel_height + (row_count - 1) * between_rows
    panel_width = (FIGURE_WIDTH - left - right - gap * (column_count - 1)) / column_count
    figure = Figure(figsize=(FIGURE_WIDTH, height))
    margins = {
        "left": left / FIGURE_WIDTH,
        "right": 1 - right / FIGURE_WIDTH,
        "top": 1 - top / height,
        "bottom": bottom / height,
        "wspace": gap / panel_width,
        "hspace": between_rows / panel_height,
    }
    axes = figure.subplots(
        row_count, column_count, squeeze=False, width_ratios=width_ratios, gridspec_kw=margins
    )
    for axis in axes.flat:
        axis.locator_params(nbins=4, min_n_ticks=3)
    return figure, axes


def create_panel_grid(count: int, row_height: float, **margins: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` panels in rows of three. `margins` go to `create_panels`."""
    shape = math.ceil(count / GRID_COLUMNS), min(count, GRID_COLUMNS)
    figure, axes = create_panels(*shape, row_height, **margins)
    for unused in axes.flat[count:]:
        unused.remove()
    return figure, list(axes.flat[:count])


def create_titled_grid(
    names: Sequence[str], row_height: float, **margins: Any
) -> tuple[Figure, dict[str, Axes]]:
    """Return `create_panel_grid` with a titled panel for each of `names`."""
    figure, axes = create_panel_grid(len(names), row_height, **margins)
    for name, axis in zip(names, axes, strict=True):
        axis.set_title(truncate_label(name), fontweight="bold")
    return figure, dict(zip(names, axes, strict=True))


def add_legend(figure: Figure, handles: Mapping[str, Artist], columns: int = 6) -> None:
    """Add a legend of `handles`, by label, in `columns` columns above the panels of `figure`."""
    labels = [truncate_label(label) for label in handles]
    figure.legend(list(handles.values()), labels, loc="upper center", ncols=columns)


def truncate_label(label: str, length: int = 28) -> str:
    """Return `label` cut to `length` in the middle, since long names often differ at the ends."""
    half = (length - 1) // 2
    return label if len(label) <= length else f"{label[:half]}…{label[-half:]}"


def save_figure(figure: Figure, directory: Path, name: str, options: FigureOptions) -> None:
    for axis in figure.axes:
        _thin_crowded_ticks(axis)
    figure.set_dpi(options.dpi)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.save(directory / f"{name}.png", dpi=(options.dpi, options.dpi), compress_level=2)
    if options.pdf:
        figure.savefig(directory / f"{name}.pdf", metadata={"CreationDate": None})


def _thin_crowded_ticks(axis: Axes) -> None:
    """Drop alternate x ticks if labels overlap: Matplotlib's locator ignores their length."""
    if not isinstance(axis.xaxis.get_major_locator(), MaxNLocator):
        return
    low, high = sorted(axis.get_xlim())
    ticks = [tick for tick in axis.get_xticks() if low <= tick <= high]
    if len(ticks) > 2:
        axis_width = FIGURE_WIDTH * axis.get_position().width
        tick_spacing = axis_width * (ticks[1] - ticks[0]) / (high - low)
        max_length = max(map(len, axis.xaxis.get_major_formatter().format_ticks(ticks)))
        if max_length * DIGIT_WIDTH > tick_spacing:
            axis.set_xticks(ticks[::2])
