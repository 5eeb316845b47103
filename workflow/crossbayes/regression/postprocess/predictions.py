"""Predictions for new rows, on each scale."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.tabular import find_column, read_tabular
from crossbayes.data.variables import read_new_column
from crossbayes.regression.censoring.scheme import Limits
from crossbayes.regression.families.family import LATENT_MEAN, LIMIT_DEPENDENT_SCALES
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.effects import summarise_scale
from crossbayes.regression.postprocess.prediction_limits import Limit, resolve_prediction_limits
from crossbayes.utils.errors import UserError

MAX_ROWS = 100_000
MAX_DRAWS = 4_000


def read_new_file(regression: ModelFrame, path: Path) -> pd.DataFrame:
    """Read the rows to predict, which may include a row of column means."""
    return read_tabular(path, decimal=regression.metadata.decimal, allow_summary_rows=True)


def read_new_rows(regression: ModelFrame, frame: pd.DataFrame) -> dict[str, Any]:
    if not 0 < len(frame) <= MAX_ROWS:
        raise UserError(f"Predictions take 1 to {MAX_ROWS:,} rows at a time, not {len(frame):,}.")
    values = {
        name: read_new_column(find_column(frame, name), fitted_column)
        for name, fitted_column in regression.values.items()
    }
    regression.design.check_rows(values, frame.index)
    return values


def predict_rows(
    analysis: Analysis, frame: pd.DataFrame, lower: Limit = None, upper: Limit = None
) -> pd.DataFrame:
    values, seed = read_new_rows(analysis.regression, frame), analysis.derive_seed("predictions")
    limits = resolve_prediction_limits(analysis, frame, lower, upper)
    return build_predictions_table(analysis, values, frame.index, limits, seed)


def build_predictions_table(
    analysis: Analysis,
    values: dict[str, Any],
    index: pd.Index,
    limits: Limits | None,
    seed: int,
    max_draws: int = MAX_DRAWS,
) -> pd.DataFrame:
    """Return one row for each new row and scale. `latent_value` includes the noise."""
    predictor = analysis.predictor.thin_draws(max_draws, seed)
    log_base = analysis.regression.formula.response[0].log_base
    noise = predictor.family.sample(np.random.default_rng(seed), len(predictor)) * predictor.sigma
    tables = []
    for rows, chunk, size in predictor.iter_chunks(values, len(index)):
        mean = predictor.design.build_matrix(chunk, size) @ predictor.coefficients.T
        scales = {LATENT_MEAN: mean}
        if limits:
            lower, upper = (limit[rows, None] for limit in limits)
            expected = predictor.family.compute_expectations(mean, predictor.sigma, lower, upper)
            scales |= zip(LIMIT_DEPENDENT_SCALES, expected, strict=True)
        # Antithetic draws of the noise add no Monte Carlo error to the mean.
        scales["latent_value"] = np.hstack([mean + noise, mean - noise])
        if log_base:
            scales["median"] = log_base**mean
        for scale, draws in scales.items():
            summary = {"scale": scale, **summarise_scale(scale, draws)}
            tables.append(pd.DataFrame(summary, range(rows.start, rows.stop)))
    table = pd.concat(tables).sort_index(kind="stable")
    table.insert(0, "row", index[table.index])
    return table.reset_index(drop=True)
