"""The sections on a formula's smooths and groups."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from crossbayes.model.hooks import Values
from crossbayes.model.posterior import Posterior
from crossbayes.regression.figures.varying_terms import plot_groups, plot_smooths
from crossbayes.regression.formula.groups import GroupTerm
from crossbayes.regression.formula.smooths import Smooth
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.effects import summarise_draws
from crossbayes.regression.postprocess.linear_predictor import select_thinned_indices
from crossbayes.regression.table_specs import GROUPS, SMOOTHS
from crossbayes.regression.varying_design import VaryingDesign
from crossbayes.report.blocks import Block, Finding, SectionOrder, Text, Tone
from crossbayes.report.chapter import Chapter

GRID_POINTS = 200
MAX_PANELS = 12
MAX_DRAWS = 20_000
MAX_BASIS_USAGE = 0.9  # a smooth that uses this share of its basis may need a larger k


def add_varying_terms(
    chapter: Chapter, analysis: Analysis, posterior: Posterior, points: np.ndarray
) -> None:
    values = posterior.unflatten(points[select_thinned_indices(len(points), MAX_DRAWS, 0)])
    design = VaryingDesign(analysis.regression)
    _add_smooths(chapter, analysis, design, values)
    _add_groups(chapter, analysis.fit, design, values)


def _add_smooths(
    chapter: Chapter, analysis: Analysis, design: VaryingDesign, values: Values
) -> None:
    regression, fit, curves, blocks = analysis.regression, analysis.fit, [], []
    for term, u in _split_coefficients(design, values):
        if isinstance(term, Smooth):
            x = term.expression(regression.values)
            grid = np.linspace(x.min(), x.max(), GRID_POINTS)
            slope = values["beta"][:, term.find_linear_column(design.fixed)]
            draws = np.outer(grid - x.mean(), slope) + term.evaluate_penalized_basis(grid) @ u.T
            names = {"fit": fit, "term": term.text, "variable": term.expression.text}
            curves.append(pd.DataFrame({**names, "x": grid, **summarise_draws(draws)}))
            sd = values["sd"][:, design.labels.index(term.labels[0])]
            blocks.append(_describe_effective_df(term, x, sd / values["sigma"]))
    if not curves:
        return
    SMOOTHS.write_frame(pd.concat(curves), chapter.directory)
    caption = (
        f"Each smooth's part of the latent mean of {regression.response_name}, with its pointwise "
        f"95% band, from the fit {fit}. A curve averages zero over the rows, and the coefficient "
        "named after its variable is its straight-line trend. smooths.csv has the curves."
    )
    image = chapter.save_image("smooths", plot_smooths(curves[:MAX_PANELS]), caption)
    chapter.add_section("Smooths", SectionOrder.MODEL_RESULTS, [image, *blocks])


def _add_groups(chapter: Chapter, fit: str, design: VaryingDesign, values: Values) -> None:
    batches = []
    for term, u in _split_coefficients(design, values):
        if isinstance(term, GroupTerm):
            batch_draws = np.split(u, len(term.sizes), axis=1)
            for label, draws in zip(term.design.labels, batch_draws, strict=True):
                names = {"factor": term.name, "group": term.group_names, "term": label}
                batches.append(pd.DataFrame({"fit": fit, **names, **summarise_draws(draws.T)}))
    if not batches:
        return
    GROUPS.write_frame(pd.concat(batches), chapter.directory)
    caption = (
        f"Each group's departure from the fixed coefficient, with its 95% interval, from the fit "
        f"{fit}. groups.csv names them all."
    )
    note = (
        "Effects, predictions and checks are for the fitted groups, with these departures "
        "included. For the population that the groups come from, read the fixed coefficients, or "
        "the effect in the population where a slope varies. Their intervals can be far wider."
    )
    image = chapter.save_image("groups", plot_groups(batches[:MAX_PANELS]), caption)
    chapter.add_section("Groups", SectionOrder.MODEL_RESULTS, [image, Text(text=note)])


def _split_coefficients(
    design: VaryingDesign, values: Values
) -> Iterator[tuple[GroupTerm | Smooth, np.ndarray]]:
    return zip(design.terms, np.split(values["u"], design.starts[1:], axis=1), strict=True)


def _describe_effective_df(term: Smooth, x: np.ndarray, sd_ratio: np.ndarray) -> Block:
    """Report the trace of the smoother matrix, ignoring other terms and censoring."""
    signal = np.outer(sd_ratio**2, (term.evaluate_penalized_basis(x) ** 2).sum(axis=0))
    df, max_df = 1 + (signal / (1 + signal)).sum(axis=1).mean(), 1 + term.sizes[0]
    text = f"About {df:.1f} effective degrees of freedom, of at most {max_df}."
    if df < MAX_BASIS_USAGE * max_df:
        return Finding(label=term.text, text=text)
    suggestion = f"s({term.expression.text}, k={2 * (max_df + 1)})"
    text += f" The basis may be too small to follow the data: try {suggestion}."
    return Finding(label=term.text, text=text, tone=Tone.CAUTION)
