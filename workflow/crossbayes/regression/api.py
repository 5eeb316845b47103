"""Censored regression in this process, for notebooks: `fit`, then `effects` and `predict`."""

import json
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from crossbayes.config.loader import validate_settings
from crossbayes.config.schema import Settings
from crossbayes.config.study import FitSpec
from crossbayes.data.cells import clean_frame
from crossbayes.data.tabular import read_tabular
from crossbayes.diagnostics.convergence import assess_convergence
from crossbayes.diagnostics.tables.summary import summarise_fit
from crossbayes.engines import find_engine
from crossbayes.engines.runner.fit import run_fit
from crossbayes.engines.runner.fit_subprocess import run_fit_with_timeout
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression import response_transform
from crossbayes.regression.metadata import ModelMetadata
from crossbayes.regression.model_frame import ModelFrame, build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.effects import build_effects_table
from crossbayes.regression.postprocess.pointwise_likelihood import build_log_likelihood_group
from crossbayes.regression.postprocess.prediction_limits import Limit
from crossbayes.regression.postprocess.predictions import predict_rows, read_new_file
from crossbayes.regression.report.assessment import list_fit_warnings
from crossbayes.regression.report.data_summary import describe_row_counts, list_input_warnings
from crossbayes.regression.study_settings import build_study_settings
from crossbayes.results.fit import Fit
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import UserError

type Table = pd.DataFrame | str | Path
# Enough for estimates. A study runs longer, because it must also compare engines.
SAMPLING = {"iterations": 3_000, "burn_in": 500}


class FormulaData(Settings):
    formula: str


def fit(
    frame: Table,
    formula: str,
    *,
    lower: Limit = None,
    upper: Limit = None,
    censored: str | None = None,
    observed: str | None = None,
    side: Literal["left", "right"] | None = None,
    priors: dict[str, Any] | None = None,
    engine: str | dict[str, Any] | None = None,
    seed: int | None = None,
    **sampling: int,
) -> xr.DataTree:
    """Fit a censored regression, and return ArviZ data with the draws of `crossbayes fit`.

    Args:
        frame: A data frame, or the path of a file.
        formula: The response and the terms, such as `log(y) ~ x + (1 | group)`.
        lower: A number or a column. Values at or below it are left-censored.
        upper: A number or a column. Values at or above it are right-censored.
        censored: A column that marks the censored rows, or "none".
        observed: A column in which 1 or True marks the uncensored rows.
        side: The side on which a 0/1 column censors.
        priors: A study's `priors` block. An omitted prior follows the data's units.
        engine: One entry of a study's `fits`. By default, the fastest installed engine.
        seed: The study's seed.
        **sampling: `iterations`, `burn_in`, `thin` and `chains`; by default 3,000, 500, 1 and 4.
    """
    options = {"lower": lower, "upper": upper, "censored": censored, "observed": observed}
    censoring = validate_settings(Censoring, options | {"side": side}, "", Path.cwd())
    regression = build_model_frame(_load_table(frame, read_tabular), formula, censoring)
    settings: dict[str, Any] = {"name": "fit", "seed": seed, "priors": priors}
    settings |= {"data": {"formula": formula}, "sampling": SAMPLING | sampling}
    settings["fits"] = [] if engine is None else [engine]
    study = check_study(build_study_settings(settings, engine_count=1), Path.cwd(), FormulaData)
    [spec], [plan], model, seed = study.settings.fits, study.fits, study.model, study.settings.seed
    _check_sampling_arguments(sampling, spec)
    dataset = model.regress.build_dataset(regression, study.settings.priors)
    if spec.timeout is None:
        result = run_fit(plan, model, dataset.data, seed)
    else:
        result = run_fit_with_timeout(plan, model, dataset.data, seed, spec.timeout)

    tree, posterior = result.to_tree(), Posterior.from_model(model, dataset.data)
    assert posterior is not None
    points = posterior.extract_points(result.all_draws)
    predictor = model.regress.build_predictor(regression, posterior.unflatten(points))
    analysis = Analysis(regression, {plan.name: predictor}, plan.name, seed)
    messages = list_input_warnings(dataset) + list_fit_warnings(analysis, posterior, points)
    messages += [f"{plan.engine}: {text}" for text in result.record.warnings]
    if result.is_mcmc:
        convergence = assess_convergence(result, summarise_fit(result), key_prefix="")
        messages += [] if convergence.converged else [convergence.advice]

    parameters = {n: (posterior.labels[n], p.shape) for n, p in posterior.parameters.items()}
    metadata = dataset.metadata | ModelMetadata(model.name, parameters).to_json()
    columns = {name: ("observation", column) for name, column in dataset.columns.items()}
    tree["constant_data"] = xr.Dataset(columns, attrs={"about": json.dumps(metadata)})
    tree.attrs["data"] = describe_row_counts(regression)
    group, log_jacobian = "log_likelihood", response_transform.compute_log_jacobian(regression)
    if log_jacobian is None:
        # az.compare must not find a likelihood that is not in the file's units.
        group, log_jacobian = "response_log_likelihood", np.zeros(regression.row_count)
        messages.append(
            f"{response_transform.describe_undefined_jacobian(regression)} The pointwise "
            f"likelihood of {regression.response_name} is in the group `{group}`."
        )
    rows = dataset.columns["row"]
    if pointwise := build_log_likelihood_group(posterior, result.all_draws, rows, log_jacobian):
        tree[group] = pointwise
    for message in messages:
        warnings.warn(message, stacklevel=2)
    return tree


def effects(
    fitted: xr.DataTree, *, lower: float | None = None, upper: float | None = None
) -> pd.DataFrame:
    """Return each variable's effect on each scale, averaged over the rows, with 95% intervals.

    Args:
        fitted: The result of `fit`.
        lower: A limit in the file's units that replaces the fit's lower limit; -inf for none.
        upper: The same for the upper limit; inf for none.
    """
    analysis = _restore_fit(fitted)
    return build_effects_table(analysis, analysis.fit, lower, upper)


def predict(
    fitted: xr.DataTree, rows: Table, *, lower: Limit = None, upper: Limit = None
) -> pd.DataFrame:
    """Return predictions for new rows on each scale, with 95% intervals.

    Args:
        fitted: The result of `fit`.
        rows: A data frame or the path of a file, with the formula's predictors.
        lower: A number or a column of `rows`, in the file's units. By default, the fit's limit.
        upper: The same for the upper limit.
    """
    analysis = _restore_fit(fitted)
    frame = _load_table(rows, partial(read_new_file, analysis.regression))
    return predict_rows(analysis, frame, lower, upper)


def _check_sampling_arguments(sampling: dict[str, int], spec: FitSpec) -> None:
    """Raise UserError for a keyword argument in `sampling` that would have no effect."""
    for key, value in sampling.items():
        if not find_engine(spec.engine).samples:
            raise UserError(f"The engine {spec.engine} does no sampling.", f"Remove `{key}`.")
        if spec.sampling.get(key, value) != value:
            cause = f"`{key}` is {value}, and {spec.sampling[key]} in the engine's `sampling`."
            raise UserError(cause, "Remove one of them.")


def _load_table(table: Table, read_file: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    if isinstance(table, str | Path):
        return read_file(Path(table))
    try:
        frame = pd.DataFrame(table)
    except ValueError:
        raise UserError("Pass a data frame, a file, or a list of values for each column.") from None
    return clean_frame(frame)


def _restore_fit(fitted: xr.DataTree) -> Analysis:
    if not isinstance(fitted, xr.DataTree) or "constant_data" not in fitted.children:
        raise UserError("`fitted` must be the result of crossbayes.fit, with all of its groups.")
    draws, group = Fit.from_tree(fitted).all_draws, fitted["constant_data"]
    stored = json.loads(group.attrs["about"])
    columns = {str(name): column.values for name, column in group.data_vars.items()}
    regression, metadata = ModelFrame.from_stored(columns, stored), ModelMetadata.from_json(stored)
    values = {
        name: draws.select(labels).pooled.reshape(-1, *shape)
        for name, (labels, shape) in metadata.parameters.items()
    }
    predictor = find_model(metadata.model).regress.build_predictor(regression, values)
    name, seed = fitted.attrs["fit"], int(fitted.attrs["seed"])
    return Analysis(regression, {name: predictor}, name, seed)
