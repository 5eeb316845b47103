"""A meta-analysis's part of the report: the studies, and the funnel in each variant."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from crossbayes.authoring import (
    FOREGROUND_COLOUR,
    GREY,
    SUMMARY,
    Chapter,
    Data,
    Finding,
    Outputs,
    SectionOrder,
    Tone,
    add_legend,
    assign_fit_colours,
    build_table_block,
    count_divergences,
    create_panels,
    format_list,
    format_number,
    plot_divergent_pairs,
    truncate_label,
)

from .marginal import compute_tau_quantiles

MAX_PLOTTED_STUDIES = 60
NECK_PROBABILITY = 0.1  # the exact share of the posterior that the table calls the funnel's neck


def write(chapter: Chapter, outputs: Outputs) -> None:
    if (best := outputs.best_fit) is None:
        return
    data, summary = outputs.dataset.data, outputs.read_table(SUMMARY)
    rows = summary[summary["fit"] == best.name].set_index("parameter")
    caption = (
        f"Each study's own estimate and its pooled effect theta, with 95% intervals, from the fit "
        f"{best.name}. The last line is the mean effect mu."
    )
    if data["J"] > MAX_PLOTTED_STUDIES:
        caption += f" These are the first {MAX_PLOTTED_STUDIES} studies."
    figure = _plot_forest(
        data, outputs.dataset.metadata["labels"], rows, assign_fit_colours(outputs.names)[best.name]
    )
    chapter.add_section(
        "The studies", SectionOrder.MODEL_RESULTS, [chapter.save_image("forest", figure, caption)]
    )
    _add_funnel_section(chapter, outputs)


def _add_funnel_section(chapter: Chapter, outputs: Outputs) -> None:
    fits = [fit for fit in outputs.fits if "diverging" in fit.draws.stats]
    if not fits:
        return
    data, names = outputs.dataset.data, [fit.name for fit in fits]
    counts = {fit.name: count_divergences(fit) for fit in fits}
    diverged = [name for name in names if counts[name]]
    not_diverged = [name for name in names if not counts[name]]
    text = f"{format_list(diverged)} diverged. " if diverged else "No fit diverged."
    if diverged and not_diverged:
        text += f"{format_list(not_diverged)} did not: use the same `variant` and `target_accept`."
    elif diverged:
        text += "Remove `variant`: the default coding has no funnel."
    (neck,) = compute_tau_quantiles(data, [NECK_PROBABILITY])
    proportions = [f"{(fit.draws['tau'] < neck).mean():.1%}" for fit in fits]
    columns = {"Fit": names, "Divergences": counts.values(), "Draws in the neck": proportions}
    effect = f"theta[{np.argmax(np.abs(data['y'] - np.median(data['y']))) + 1}]"
    figure = plot_divergent_pairs(
        {fit.name: fit.draws for fit in fits}, [(n, effect, "tau") for n in names]
    )
    tau = np.concatenate([fit.draws["tau"].ravel() for fit in fits])
    for axis in figure.axes:
        axis.axhline(neck, color=FOREGROUND_COLOUR, lw=0.7, ls="--")
        axis.sharex(figure.axes[-1])
        axis.sharey(figure.axes[-1])
    figure.axes[-1].set_ylim(*np.quantile(tau, [0.001, 0.9995]))
    finding = Finding(label="divergences", text=text, tone=Tone.CAUTION if diverged else Tone.GOOD)
    caption = (
        "As tau falls, the effects are squeezed towards mu. A sampler that cannot follow "
        "diverges, and leaves the neck, below the dashed line, too empty."
    )
    image = chapter.save_image("funnel", figure, caption)
    table = build_table_block(
        pd.DataFrame(columns),
        f"The neck is tau below {format_number(neck)}, with exactly {NECK_PROBABILITY:.0%} of "
        "the posterior.",
    )
    chapter.add_section("The funnel", SectionOrder.MODEL_RESULTS, [finding, image, table])


def _plot_forest(data: Data, labels: list[str], rows: pd.DataFrame, colour: str) -> Figure:
    count = min(data["J"], MAX_PLOTTED_STUDIES)
    names = [*map(truncate_label, labels[:count]), "mu"]
    left = 0.35 + 0.068 * max(map(len, names))
    figure, axes = create_panels(1, 1, 1 + 0.25 * len(names), left=left, legend_rows=1)
    axis, positions = axes[0, 0], np.arange(count + 1.0)
    y, half_width = data["y"][:count], 1.96 * data["se"][:count]
    axis.hlines(positions[:-1] - 0.15, y - half_width, y + half_width, color=GREY, lw=1)
    axis.plot(y, positions[:-1] - 0.15, "s", color=GREY, ms=3)
    pooled = rows.loc[[*(f"theta[{j + 1}]" for j in range(count)), "mu"]]
    shifted = np.append(positions[:-1] + 0.15, count)
    axis.hlines(shifted, pooled["q2.5"], pooled["q97.5"], color=colour, lw=1.5)
    axis.plot(pooled["q50"], shifted, "o", color=colour, ms=3.5)
    axis.axvline(pooled["q50"].iloc[-1], color=FOREGROUND_COLOUR, lw=0.6, ls=":")
    axis.set_yticks(positions, names)
    axis.locator_params(axis="x", nbins=8)
    axis.set(xlabel="Effect", ylim=(count + 0.6, -0.7))
    markers = {"The study alone": (GREY, "s"), "Posterior median": (colour, "o")}
    add_legend(
        figure, {k: Line2D([], [], color=c, marker=m, ms=4) for k, (c, m) in markers.items()}
    )
    return figure
