"""The multilevel model's chapter of the report."""

from crossbayes.authoring import (
    PRIOR_SD_MULTIPLIER,
    Chapter,
    Outputs,
    format_number,
    write_regression_chapter,
)

DEFAULT_PRIORS_CAPTION = (
    f"A coefficient's default sd is {PRIOR_SD_MULTIPLIER} sds of the latent response, and a "
    "half-t's default scale is one, each over the part of the term's sd that the other terms "
    "leave. Rows with an extreme predictor value are downweighted in these scales."
)


def write(chapter: Chapter, outputs: Outputs) -> None:
    data = outputs.dataset.data
    dfs, scales = ([data[f"sigma_{key}"], *data[f"sd_{key}"]] for key in ("df", "scale"))
    priors = {
        name: f"Half-t(df {df:g}, scale {format_number(scale)})"
        for name, df, scale in zip(["sigma", *data["sd_names"]], dfs, scales, strict=True)
    }
    write_regression_chapter(chapter, outputs, priors, DEFAULT_PRIORS_CAPTION)
