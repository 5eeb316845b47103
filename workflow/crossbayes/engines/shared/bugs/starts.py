"""Starts for the latent nodes of a BUGS file, and the plan from which starts.R derives others."""

from typing import Any

import numpy as np

from crossbayes.engines.shared.bugs.parser import BugsSource
from crossbayes.engines.shared.bugs.statements import Statement, join_tokens, split_arguments
from crossbayes.model.hooks import Values

INVERSE_LINKS = {"log": "exp", "logit": "ilogit", "probit": "phi", "cloglog": "icloglog"}


def draw_between_bounds(
    low: np.ndarray, high: np.ndarray, step: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw a start for each interval, or NaN where both of its bounds are infinite.

    Args:
        low: The lower bounds.
        high: The upper bounds.
        step: The mean distance from the finite bound of a half-open interval.
        rng: The chain's generator.
    """
    fraction = rng.uniform(0.1, 0.9, len(low))
    with np.errstate(invalid="ignore"):
        offset = 2 * fraction * step
        one_sided = np.where(np.isfinite(low), low + offset, high - offset)
        starts = np.where(np.isfinite(high - low), low + fraction * (high - low), one_sided)
    return np.where(np.isfinite(starts), starts, np.nan)


def build_latent_starts(source: BugsSource, data: Values, rng: np.random.Generator) -> Values:
    """Return starts that satisfy the `dinterval` statements, which JAGS cannot find itself."""
    starts = {}
    for rule in source.intervals:
        is_number = rule.cuts.lstrip("-.")[:1].isdigit()
        cuts = np.asarray(float(rule.cuts)) if is_number else data.get(rule.cuts)
        indicator = data.get(rule.indicator)
        if cuts is None or indicator is None or indicator.ndim != 1:
            continue
        row_count = len(indicator)
        latent = data.get(rule.latent, np.full(row_count, np.nan))
        if latent.shape != (row_count,) or (rule.by_row and cuts.shape[:1] != (row_count,)):
            continue
        cuts = cuts.reshape(row_count, -1) if rule.by_row else np.tile(cuts.ravel(), (row_count, 1))
        bounds = np.column_stack([np.full(row_count, -np.inf), cuts, np.full(row_count, np.inf)])
        index = np.nan_to_num(indicator).astype(int).clip(0, cuts.shape[1])
        low, high = bounds[np.arange(row_count), index], bounds[np.arange(row_count), index + 1]
        values = np.concatenate([latent, cuts.ravel()])
        values = values[np.isfinite(values)]
        draws = draw_between_bounds(low, high, (values.std() if values.size else 0.0) or 1.0, rng)
        starts[rule.latent] = np.where(np.isnan(latent) & ~np.isnan(indicator), draws, np.nan)
    return starts


def plan_starts(source: BugsSource, names: set[str]) -> dict[str, Any] | None:
    """Describe the model in R syntax, or return None if no node in `names` needs a start."""
    names = names - {statement.name for statement in source.statements if statement.in_data_block}
    if not names:
        return None
    order = {name: index for index, name in enumerate(_list_ancestors(source, *source.parents))}
    statements = sorted(source.statements, key=lambda s: (not s.in_data_block, order[s.name]))
    return {
        "names": sorted(names),
        "declarations": {
            name: f"c({join_tokens(dimensions[1:-1])})"
            for name, dimensions in source.declarations.items()
            if name in order
        },
        "statements": [_describe_statement(statement, source) for statement in statements],
    }


def _list_ancestors(source: BugsSource, *names: str) -> list[str]:
    """Return `names` and their ancestors, parents first wherever there is no cycle."""
    visited: set[str] = set()
    ordered: list[str] = []

    def visit_node(name: str) -> None:
        if name in source.parents and name not in visited:
            visited.add(name)
            for parent in sorted(source.parents[name]):
                visit_node(parent)
            ordered.append(name)

    for name in names:
        visit_node(name)
    return ordered


def _describe_statement(statement: Statement, source: BugsSource) -> dict[str, Any]:
    expression = join_tokens(statement.expression)
    if statement.link:
        expression = f"{INVERSE_LINKS.get(statement.link)}({expression})"
    bounds = split_arguments(statement.bounds) if statement.bounds else [[], []]
    return {
        "name": statement.name,
        "loops": [join_tokens(header) for header in statement.loops],
        "indices": join_tokens(statement.target[1:]),
        "expression": expression,
        "is_stochastic": statement.is_stochastic,
        "lower": join_tokens(bounds[0]) or "-Inf",
        "upper": join_tokens(bounds[-1]) or "Inf",
        "ancestors": _list_ancestors(source, statement.name),
    }
