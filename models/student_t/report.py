"""The Student t model's part of the report: the data beside the predictive distribution."""

import numpy as np

from crossbayes.authoring import (
    FOREGROUND_COLOUR,
    GREY,
    Chapter,
    Outputs,
    SectionOrder,
    add_legend,
    assign_fit_colours,
    create_panels,
    normal_logpdf,
    student_t_logpdf,
)

MAX_DRAWS = 2_000


def write(chapter: Chapter, outputs: Outputs) -> None:
    if (best := outputs.best_fit) is None:
        return
    y, draws = outputs.dataset.data["y"], best.draws.select(["nu", "mu", "sigma"]).pooled
    nu, mu, sigma = draws[:: max(1, len(draws) // MAX_DRAWS)].T
    # Clip the axis, since one outlier would compress the other values into one bin.
    low, high = np.clip(
        [y.min(), y.max()], *(np.median(mu) + np.median(sigma) * np.array([-12, 12]))
    )
    x = np.linspace(low - (high - low) / 20, high + (high - low) / 20, 300)
    width = np.median(sigma) / 2
    if (y == y.round()).all():
        width = max(1, round(width))
    edges = np.arange(np.floor(low / width) * width - 0.5 * (width % 1 == 0), high + width, width)

    figure, axes = create_panels(row_height=2.8, legend_rows=1)
    axis, proportions = axes[0, 0], np.histogram(y, edges)[0] / len(y)
    axis.stairs(proportions / width, edges, fill=True, color=GREY, alpha=0.45, label="Data")
    predictive = np.exp(student_t_logpdf(x[:, None], nu, mu, sigma)).mean(axis=1)
    axis.plot(
        x,
        predictive,
        color=assign_fit_colours(outputs.names)[best.name],
        lw=1.6,
        label="Predictive density",
    )
    normal_density = np.exp(normal_logpdf(x, y.mean(), y.std()))
    axis.plot(
        x, normal_density, "--", color=FOREGROUND_COLOUR, lw=0.9, label="Normal, same mean and sd"
    )
    axis.set(xlabel="y", ylabel="Density")
    handles, labels = axis.get_legend_handles_labels()
    add_legend(figure, dict(zip(labels, handles, strict=True)))
    caption = f"The density of a new observation, y_new, from the fit {best.name}."
    if hidden := np.count_nonzero((y < low) | (y > high)):
        caption += f" The axis leaves out {hidden:,} of the {len(y):,} values."
    chapter.add_section(
        "Prediction",
        SectionOrder.MODEL_RESULTS,
        [chapter.save_image("predictive", figure, caption)],
    )
