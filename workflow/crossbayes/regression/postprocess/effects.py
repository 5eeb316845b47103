"""Average effects of each variable on each scale, from draws of a linear predictor."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.data.column_names import quote_name
from crossbayes.data.variables import format_level
from crossbayes.diagnostics.tails import find_lowest_undefined_moment
from crossbayes.regression.censoring.scheme import Limits
from crossbayes.regression.families.family import LATENT_MEAN, LIMIT_DEPENDENT_SCALES
from crossbayes.regression.formula.design_matrix import COMPLEX_STEP, Intervention
from crossbayes.regression.formula.expression import Values
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.linear_predictor import (
    AnyDesign,
    Predictor,
    select_thinned_indices,
)
from crossbayes.regression.postprocess.prediction_limits import Limit, resolve_effect_limits

MEDIAN_RATIO = "median_ratio"
POPULATION_LATENT_MEAN = "latent_mean_in_population"
CELL_BUDGET = 4e7  # rows × draws × passes that one table may cost
MIN_DRAWS, MAX_DRAWS = 100, 4_000
TAIL_ALPHA = 1e-4  # of the test for an undefined moment, for each quantity
MIN_SD_TO_IQR = 1.0  # it is 0.74 for a normal; lighter tails skip the test


@dataclass(frozen=True)
class EffectPlan:
    """By effect label, each slope's variable, and each contrast's indices in `interventions`."""

    slopes: dict[str, str]
    contrasts: dict[str, tuple[int, int]]
    interventions: list[Intervention]
    labels: list[str]

    def compute_draw_budget(self, row_count: int) -> int:
        cells_per_draw = row_count * (1 + len(self.interventions))
        return int(np.clip(CELL_BUDGET / cells_per_draw, MIN_DRAWS, MAX_DRAWS))

    def add_contrasts(self, term: str, levels: tuple, interventions: list[Intervention]) -> None:
        """Add the contrast of each of `levels` with the first."""
        start = len(self.interventions)
        self.interventions.extend(interventions)
        for index, level in enumerate(levels[1:], start + 1):
            self.labels.append(f"{term}: {format_level(level)} vs {format_level(levels[0])}")
            self.contrasts[self.labels[-1]] = (index, start)


def plan_effects(design: AnyDesign, values: Values) -> EffectPlan:
    """Plan contrasts for factors and 0/1 columns, and one slope for each other variable."""
    plan = EffectPlan({}, {}, [], [])
    discrete: dict[str, tuple[Any, ...]] = {}
    for factor in design.factors:
        if factor.levels and factor.expression.column:
            discrete.setdefault(factor.expression.column, factor.levels)
    for name in dict.fromkeys(name for f in design.factors for name in f.expression.uses):
        if isinstance(values[name], pd.Categorical):
            discrete.setdefault(name, tuple(values[name].categories))
        elif set(np.unique(values[name][:1000])) <= {0, 1} and set(values[name]) == {0, 1}:
            discrete.setdefault(name, (0.0, 1.0))
        if levels := discrete.get(name):
            plan.add_contrasts(quote_name(name), levels, [Intervention(name, v) for v in levels])
        elif any(name in factor.expression.differentiable_columns for factor in design.factors):
            plan.labels.append(quote_name(name))
            plan.slopes[quote_name(name)] = name
    # A threshold such as I(age > 65) has no slope, so it gets a separate contrast.
    for index, factor in enumerate(design.factors):
        expression = factor.expression
        if expression.differentiable_columns or set(expression.uses) <= set(discrete):
            continue
        levels = factor.levels or tuple(np.unique(expression(values)))
        if expression.comparison:  # other terms may contain it too
            interventions = [Intervention(expression.comparison, level) for level in levels]
        else:
            codes = range(len(levels)) if factor.levels else levels
            interventions = [Intervention(held={index: code}) for code in codes]
        plan.add_contrasts(expression.text, levels, interventions)
    return plan


def compute_average_effects(
    predictor: Predictor, regression: ModelFrame, limits: Limits | None, seed: int
) -> dict[tuple[str, str], np.ndarray]:
    """Return draws of each (term, scale), averaged over rows; latent scales only without `limits`.

    For a response log(y), include the factor that multiplies the median of y.
    """
    plan, row_count = plan_effects(predictor.design, regression.values), regression.row_count
    if not plan.labels:
        return {}
    indices = select_thinned_indices(len(predictor), plan.compute_draw_budget(row_count), seed)
    deltas, sums = _sum_over_rows(predictor.select_draws(indices), plan, regression, limits)
    effects, beta, is_group = {}, predictor.coefficients, predictor.design.is_group_column
    # The fitted groups' mean slope has a much smaller posterior sd than the population's.
    varies_by_group = any(deltas[label][is_group].any() for label in plan.labels)
    for label in plan.labels:
        delta = deltas[label]
        effects[label, LATENT_MEAN] = beta @ delta / row_count
        if varies_by_group:
            effects[label, POPULATION_LATENT_MEAN] = beta @ (delta * ~is_group) / row_count
        if limits:
            for scale, total in zip(LIMIT_DEPENDENT_SCALES, sums[label], strict=True):
                effects[label, scale] = _extrapolate_draws(total / row_count, predictor, indices)
        if log_base := regression.formula.response[0].log_base:
            if label in plan.slopes:
                delta = _compute_unit_increment(predictor, regression, plan.slopes[label])
            with np.errstate(over="ignore"):
                effects[label, MEDIAN_RATIO] = log_base ** (beta @ delta / row_count)
    return effects


def compute_matrix_derivative(
    design: AnyDesign, values: Values, row_count: int, name: str
) -> np.ndarray:
    """Return the matrix's derivative with respect to the column `name`, by the complex step."""
    perturbed = {**values, name: values[name] + COMPLEX_STEP * 1j}
    return design.build_matrix(perturbed, row_count).imag / COMPLEX_STEP


def _compute_unit_increment(predictor: Predictor, regression: ModelFrame, name: str) -> np.ndarray:
    """Return the change in the design's column sums when the variable `name` increases by 1."""
    build_matrix, increment = predictor.design.build_matrix, Intervention(name, step=1)
    one_draw = predictor.select_draws(np.arange(1))
    sums = [
        (build_matrix(chunk, size, increment) - build_matrix(chunk, size)).sum(axis=0)
        for _, chunk, size in one_draw.iter_chunks(regression.values, regression.row_count)
    ]
    return np.sum(sums, axis=0)


def summarise_draws(draws: np.ndarray) -> dict[str, np.ndarray]:
    """Return the mean, sd and 95% interval over the last axis."""
    with np.errstate(all="ignore"):
        low, high = np.quantile(draws, [0.025, 0.975], axis=-1)
        return {"mean": draws.mean(-1), "sd": draws.std(-1, ddof=1), "q2.5": low, "q97.5": high}


def summarise_scale(scale: str, draws: np.ndarray) -> dict[str, np.ndarray]:
    """Return `summarise_draws`, with NaN for a mean or sd that a heavy tail leaves undefined."""
    summary = summarise_draws(draws)
    # Near a limit these scales are skewed enough to look heavy-tailed, yet have both moments.
    if scale in LIMIT_DEPENDENT_SCALES:
        return summary
    orders = np.full(draws.shape[:-1], np.inf)
    with np.errstate(all="ignore"):
        iqr = np.ptp(np.quantile(draws, [0.25, 0.75], axis=-1), axis=0)
    is_wide = (summary["sd"] > MIN_SD_TO_IQR * iqr) & np.isfinite(draws).all(-1)
    orders[is_wide] = [find_lowest_undefined_moment(x[None], TAIL_ALPHA) for x in draws[is_wide]]
    for key, order in (("mean", 1), ("sd", 2)):
        summary[key] = np.where(orders <= order, np.nan, summary[key])[()]
    return summary


def build_effects_table(
    analysis: Analysis, fit: str, lower: Limit = None, upper: Limit = None
) -> pd.DataFrame:
    seed = analysis.derive_seed("effects", fit)
    limits = resolve_effect_limits(analysis, lower, upper)
    effects = compute_average_effects(analysis.predictors[fit], analysis.regression, limits, seed)
    rows = [
        {"term": term, "effect": scale, **summarise_scale(scale, draws), "draws": len(draws)}
        for (term, scale), draws in effects.items()
    ]
    return pd.DataFrame(rows, columns=["term", "effect", "mean", "sd", "q2.5", "q97.5", "draws"])


def _sum_over_rows(
    predictor: Predictor, plan: EffectPlan, regression: ModelFrame, limits: Limits | None
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return each effect on the design's columns, and on `LIMIT_DEPENDENT_SCALES` by draw."""
    design, family = predictor.design, predictor.family
    beta, sigma = predictor.coefficients.T, predictor.sigma
    keys: list[Any] = [*plan.slopes, *range(len(plan.interventions))]
    deltas = {key: np.zeros(len(beta)) for key in keys}
    sums = {key: np.zeros((len(LIMIT_DEPENDENT_SCALES), len(sigma))) for key in keys}
    for rows, chunk, size in predictor.iter_chunks(regression.values, regression.row_count):
        chunk_limits = [limit[rows, None] for limit in limits or ()]
        if limits and plan.slopes:
            mean = design.build_matrix(chunk, size) @ beta
            derivatives = family.expectation_derivatives(mean, sigma, *chunk_limits)
        for label, name in plan.slopes.items():
            slope = compute_matrix_derivative(design, chunk, size, name)
            deltas[label] += slope.sum(axis=0)
            nonzero = slope.any(axis=0)
            for scale, derivative in enumerate(derivatives if limits else ()):
                sums[label][scale] += (slope[:, nonzero].T @ derivative * beta[nonzero]).sum(axis=0)
        for index, intervention in enumerate(plan.interventions):
            matrix = design.build_matrix(chunk, size, intervention)
            deltas[index] += matrix.sum(axis=0)
            if limits:
                expectations = family.compute_expectations(matrix @ beta, sigma, *chunk_limits)
                sums[index] += [expectation.sum(axis=0) for expectation in expectations]
    for label, (level, baseline) in plan.contrasts.items():
        deltas[label], sums[label] = deltas[level] - deltas[baseline], sums[level] - sums[baseline]
    return deltas, sums


def _extrapolate_draws(effect: np.ndarray, predictor: Predictor, indices: np.ndarray) -> np.ndarray:
    """Return a linear fit of `effect` at all draws, if its error is below that of the subset.

    With many rows `indices` has few draws, but the posterior is then so narrow that the effect is
    linear in the parameters.
    """
    count, regressor_count = len(indices), predictor.coefficients.shape[1] + 2
    if count == len(predictor) or count < 3 * regressor_count or not np.isfinite(effect).all():
        return effect
    parameters = np.column_stack([predictor.coefficients, predictor.sigma])
    parameters -= parameters[indices].mean(axis=0)
    parameters /= parameters[indices].std(axis=0) + 1e-300
    centred = effect - effect.mean()
    fitted = parameters @ np.linalg.lstsq(parameters[indices], centred)[0]
    if (centred - fitted[indices]).var() * count > centred.var():
        return effect
    return effect.mean() + fitted
