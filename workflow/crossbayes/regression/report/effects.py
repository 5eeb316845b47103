"""The sections on effects and predictions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from crossbayes.regression.censoring.scheme import Limits
from crossbayes.regression.families.family import LATENT_MEAN, LIMIT_DEPENDENT_SCALES
from crossbayes.regression.figures.posterior import plot_effects, plot_fitted_curves
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.effects import (
    MEDIAN_RATIO,
    POPULATION_LATENT_MEAN,
    build_effects_table,
    plan_effects,
)
from crossbayes.regression.postprocess.predictions import (
    build_predictions_table,
    predict_rows,
    read_new_file,
)
from crossbayes.regression.table_specs import EFFECTS, PREDICTIONS
from crossbayes.report.blocks import Block, SectionOrder, Text
from crossbayes.report.chapter import Chapter
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import format_estimate, format_list

TITLES = {
    LATENT_MEAN: "Latent mean",
    POPULATION_LATENT_MEAN: "In the population",
    "censored_mean": "Censored mean",
    "mean_if_uncensored": "Mean if uncensored",
    "probability_uncensored": "P(uncensored)",
    MEDIAN_RATIO: "Ratio of medians",
    "latent_value": "New latent value",
    "median": "Latent median",
}
DESCRIPTIONS = {
    LATENT_MEAN: "the mean of {y} if nothing were censored",
    POPULATION_LATENT_MEAN: "the latent mean over all the groups that the fitted ones stand for",
    "censored_mean": "the mean of {y} as recorded, with each censored value at its limit",
    "mean_if_uncensored": "the mean of {y} among the rows that fall within their limits",
    "probability_uncensored": "the probability that a row falls within its limits",
    MEDIAN_RATIO: (
        "the factor by which the contrast, or one unit more, multiplies the latent median"
    ),
}
MAX_PLOTTED_TERMS = 30
MAX_DISPLAYED_ROWS = 20


def add_effects(chapter: Chapter, analysis: Analysis) -> None:
    tables = {fit: build_effects_table(analysis, fit) for fit in analysis.predictors}
    EFFECTS.write_frame(pd.concat(tables, names=["fit"]).reset_index(level=0), chapter.directory)
    effects = tables[analysis.fit]
    if effects.empty:
        return

    scales, y = list(dict.fromkeys(effects["effect"])), analysis.regression.response_name
    descriptions = " ".join(f"{TITLES[s]}: {DESCRIPTIONS[s].format(y=y)}." for s in scales)
    blocks: list[Block] = [
        Text(
            text="Each effect is averaged over the rows. A number's effect is the slope for one "
            "unit, through every term that holds it, and that of a factor or a 0/1 column is the "
            "change from its reference level."
        ),
        build_table_block(
            _format_wide_table(effects, "term", "effect"),
            f"Posterior means and 95% intervals from the fit {analysis.fit}. effects.csv has "
            f"every fit. {descriptions}",
        ),
    ]
    blocks += [Text(text=note) for note in _iter_limit_notes(analysis)]
    if effects["q2.5"].isna().any():
        note = "An empty effect does not exist in some row, as √x has no slope at 0."
        blocks.append(Text(text=note))
    blocks.append(_build_fit_image(chapter, analysis) or _build_effects_image(chapter, effects))
    chapter.add_section("Effects", SectionOrder.MODEL_RESULTS, blocks)


def add_predictions(chapter: Chapter, analysis: Analysis, file: Path) -> None:
    frame, y = read_new_file(analysis.regression, file), analysis.regression.response_name
    predictions = predict_rows(analysis, frame)
    predictions.insert(0, "fit", analysis.fit)
    PREDICTIONS.write_frame(predictions, chapter.directory)
    displayed = predictions[predictions["row"].isin(frame.index[:MAX_DISPLAYED_ROWS])]
    caption = (
        f"Posterior means and 95% intervals of {y} for the rows of {file.name}, from the fit "
        f"{analysis.fit}. Only a new value's interval holds the noise. predictions.csv has all "
        f"{len(frame):,} rows."
    )
    table = build_table_block(_format_wide_table(displayed, "row", "scale"), caption)
    chapter.add_section("Predictions", SectionOrder.MODEL_RESULTS, [table])


def _iter_limit_notes(analysis: Analysis) -> Iterator[str]:
    regression, scheme = analysis.regression, analysis.scheme
    if scheme.kind != "limits":
        yield (
            "These data have no limits within which values are exact, so only the latent scale "
            "applies."
        )
    elif scheme.limits:
        note = _describe_limits(scheme.limits, regression.response_name)
        plan = plan_effects(analysis.predictor.design, regression.values)
        if (draw_count := plan.compute_draw_budget(regression.row_count)) < len(analysis.predictor):
            note += (
                f" They are computed at {draw_count:,} evenly spaced draws, and extended to the "
                "others where they are linear in the parameters."
            )
        yield note
    if scheme.imputed:
        yield (
            f"The file does not give the limit of {scheme.imputed:,} rows, so they get "
            "limits like the others', by the Kaplan–Meier estimate. "
            "To use the true ones, name their column with `lower` or `upper`."
        )


def _describe_limits(limits: Limits, response: str) -> str:
    parts = []
    for name, ends in zip(("lower", "upper"), limits, strict=True):
        if (ends != ends[0]).any():
            parts.append(f"each row's own {name} limit")
        elif np.isfinite(ends[0]):
            parts.append(f"the {name} limit {ends[0]:.10g} in every row")
    return f"The effects that depend on limits of {response} use {format_list(parts)}."


def _format_wide_table(long: pd.DataFrame, row_key: str, column_key: str) -> pd.DataFrame:
    """Pivot `long`, with an estimate and its interval in each cell."""
    wide: dict[object, dict[str, object]] = {}
    for record in long.to_dict("records"):
        sd = (record["q97.5"] - record["q2.5"]) / 4 if np.isnan(record["sd"]) else record["sd"]
        cell, low, high = (format_estimate(record[k], 10 * sd) for k in ("mean", "q2.5", "q97.5"))
        if not np.isnan(record["q2.5"]):
            cell = f"{'no mean' if np.isnan(record['mean']) else cell} ({low} to {high})"
        row = wide.setdefault(record[row_key], {row_key.capitalize(): record[row_key]})
        row[TITLES[record[column_key]]] = cell
    return pd.DataFrame(wide.values())


def _build_effects_image(chapter: Chapter, effects: pd.DataFrame) -> Block:
    terms, scales = list(dict.fromkeys(effects["term"])), set(effects["effect"])
    titles = {s: TITLES[s] for s in (LATENT_MEAN, *LIMIT_DEPENDENT_SCALES) if s in scales}
    figure = plot_effects(effects[effects["term"].isin(terms[:MAX_PLOTTED_TERMS])], titles)
    caption = "Average effects with 95% intervals. Each term is in its own units."
    if len(terms) > MAX_PLOTTED_TERMS:
        caption += f" These are the first {MAX_PLOTTED_TERMS} of {len(terms)}."
    return chapter.save_image("effects", figure, caption)


def _build_fit_image(chapter: Chapter, analysis: Analysis) -> Block | None:
    """Plot the data and the fitted curves, if the only predictor is numeric."""
    regression, predictor, scheme = analysis.regression, analysis.predictor, analysis.scheme
    (name, x), *others = regression.values.items()
    if others or isinstance(x, pd.Categorical) or len(np.unique(x)) < 5:
        return None
    if any(factor.levels for factor in predictor.design.factors):
        return None
    grid, seed = np.linspace(x.min(), x.max(), 60), analysis.derive_seed("curves")
    ends, limits, scales = np.array([scheme.lower_limit, scheme.upper_limit]), None, [LATENT_MEAN]
    if scheme.limits is not None and (ends == ends[:, :1]).all():
        limits = (np.full(len(grid), ends[0, 0]), np.full(len(grid), ends[1, 0]))
        scales += LIMIT_DEPENDENT_SCALES[:2]
    index = pd.RangeIndex(len(grid))
    table = build_predictions_table(analysis, {name: grid}, index, limits, seed, max_draws=1_000)
    curves = {TITLES[scale]: table[table["scale"] == scale] for scale in scales}
    figure = plot_fitted_curves(regression, name, grid, curves)
    caption = (
        "The data and the posterior mean curves, with the 95% interval of the latent mean. A "
        "censored row stands at its limit, or in the middle of its interval."
    )
    return chapter.save_image("fit", figure, caption)
