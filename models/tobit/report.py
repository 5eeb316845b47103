"""The Tobit model's chapter of the report."""

from crossbayes.authoring import (
    PRIOR_SD_MULTIPLIER,
    Chapter,
    Outputs,
    format_number,
    write_regression_chapter,
)

DEFAULT_PRIORS_CAPTION = (
    f"A default sd is {PRIOR_SD_MULTIPLIER} sds of the latent response, over the part of the "
    "term's sd that the other terms leave. The default for tau has the weight of one row. "
    "Both come from a pilot fit of the censored data, which downweights rows with an extreme "
    "predictor value."
)


def write(chapter: Chapter, outputs: Outputs) -> None:
    data = outputs.dataset.data
    gamma = f"Gamma(shape {data['tau_shape']:g}, rate {format_number(data['tau_rate'])})"
    write_regression_chapter(chapter, outputs, {"tau = 1 / sigma²": gamma}, DEFAULT_PRIORS_CAPTION)
