"""Sampled parameters with no counterpart in another fit, and mappings that the draws suggest."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.stats import rankdata

from crossbayes.comparison.verdict.messages import format_names
from crossbayes.comparison.verdict.monte_carlo_error import select_thinned_indices
from crossbayes.comparison.verdict.variables import group_by_variable
from crossbayes.results.fit import Fit

# Each key is an expression of `derive`. The first is the identity, for which `rename` is suggested.
TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "{}": lambda x: x,
    "{} ** 2": np.square,
    "sqrt({})": np.sqrt,
    "1 / {}": np.reciprocal,
    "1 / sqrt({})": lambda x: 1 / np.sqrt(x),
    "1 / {} ** 2": lambda x: 1 / np.square(x),
}
MAX_DRAWS, MAX_CORRELATED_DRAWS = 2_000, 500
MAX_VARIABLES, MAX_ELEMENTS = 20, 3  # of each fit and of each array, in the search for mappings
# A Kolmogorov-Smirnov distance. At an ESS of 400, equal marginals stay below it 96% of the time.
MAX_DISTANCE = 0.1
MIN_RANK_CORRELATION = 0.99999  # of a monotone function, allowing for ties from rounding


def describe_unmatched_parameters(port: Fit, original: Fit) -> str:
    """Return "" unless both fits have unmatched parameters. Mappings are suggested for `port`."""
    port_names = _find_unmatched_names(port, original)
    if not port_names or not (original_names := _find_unmatched_names(original, port)):
        return ""
    note = (
        f"Sampled parameters have no counterpart, so they were not compared: "
        f"{format_names(port_names)} in {port.name}, and "
        f"{format_names(original_names)} in {original.name}."
    )
    entries: dict[str, list[str]] = {"rename": [], "derive": []}
    mapped = set()
    for source, target, expression in _find_mappings(port, original):
        mapped.add(target)
        if expression == "{}":
            entries["rename"].append(f"{source}: {target}")
        else:
            entries["derive"].append(f"{target}: {expression.format(source)}")
    remedy = "Map them with `rename` or `derive`, or list them under `exclude`."
    if not mapped:
        return f"{note} {remedy}"
    keys = " and ".join(
        f"`{key}: {{{', '.join(items)}}}`" for key, items in entries.items() if items
    )
    note += f" The draws suggest {keys} on the fit {port.name}."
    if unmapped := [name for name in original_names if name not in mapped]:
        note += (
            f" No mapping was found for {format_names(unmapped)}, where the models may differ: "
            "add one, or use `exclude`."
        )
    return note


def _find_unmatched_names(fit: Fit, other: Fit) -> list[str]:
    """Return the reported, sampled variables of `fit` that no shared quantity represents."""
    variables, other_variables = (group_by_variable(f.draws.names) for f in (fit, other))
    shared = variables.keys() & other_variables.keys()
    matched = shared.union(*(fit.record.derived_from.get(name, []) for name in shared))
    # If the engine does not record what it samples, any variable may be sampled.
    sampled = variables if fit.record.sampled_names is None else fit.record.sampled_names
    names = [name for name in variables if name in sampled and name not in matched]
    if not names or not shared:
        return names
    shared_ranks = _standardize_ranks(fit, [e for name in shared for e in variables[name]])

    def is_function_of_shared(element: str) -> bool:
        """Whether a shared quantity is monotone in `element`, as sigma is in tau."""
        correlations = _standardize_ranks(fit, [element]).T @ shared_ranks
        return bool((np.abs(correlations) > MIN_RANK_CORRELATION).any())

    return [name for name in names if not all(map(is_function_of_shared, variables[name]))]


def _thin_draws(fit: Fit, names: list[str], max_count: int) -> np.ndarray:
    pooled = fit.draws.select(names).pooled
    return pooled[select_thinned_indices(len(pooled), max_count)]


def _standardize_ranks(fit: Fit, names: list[str]) -> np.ndarray:
    """Return centred ranks of unit norm, as (draw, name). A constant's are NaN."""
    ranks = rankdata(_thin_draws(fit, names, MAX_CORRELATED_DRAWS), axis=0)
    ranks = ranks - ranks.mean(axis=0)
    with np.errstate(invalid="ignore"):
        return ranks / np.linalg.norm(ranks, axis=0)


def _find_mappings(port: Fit, original: Fit) -> list[tuple[str, str, str]]:
    """Return (source in `port`, target in `original`, expression), for the closest marginals."""
    sources, targets = _sample_unshared(port, original), _sample_unshared(original, port)
    distances = {}
    for source, target in product(sources, targets):
        (source_indices, x), (target_indices, y) = sources[source], targets[target]
        if source_indices != target_indices:
            continue
        for expression in TRANSFORMS if (x > 0).all() else ["{}"]:
            pairs = zip(TRANSFORMS[expression](x).T, y.T, strict=True)
            distances[source, target, expression] = max(_compute_distance(*p) for p in pairs)
    mappings: list[tuple[str, str, str]] = []
    for source, target, expression in sorted(distances, key=distances.__getitem__):
        is_unused = all(source != s and target != t for s, t, _ in mappings)
        if is_unused and distances[source, target, expression] < MAX_DISTANCE:
            mappings.append((source, target, expression))
    return sorted(mappings)


def _sample_unshared(fit: Fit, other: Fit) -> dict[str, tuple[list[str], np.ndarray]]:
    """Return the indices and thinned draws of the variables that `other` lacks, sampled first."""
    variables, other_variables = (group_by_variable(f.draws.names) for f in (fit, other))
    names = [name for name in variables if name not in other_variables]
    names.sort(key=lambda name: name not in (fit.record.sampled_names or []))
    samples = {}
    for name in names[:MAX_VARIABLES]:
        elements = sorted(variables[name])
        indices = [element.removeprefix(name) for element in elements]
        samples[name] = indices, _thin_draws(fit, elements[:MAX_ELEMENTS], MAX_DRAWS)
    return samples


def _compute_distance(x: np.ndarray, y: np.ndarray) -> float:
    """Return the Kolmogorov-Smirnov distance between two samples."""
    points = np.concatenate([x, y])
    x_cdf, y_cdf = (np.searchsorted(np.sort(s), points, side="right") / len(s) for s in (x, y))
    return float(np.abs(x_cdf - y_cdf).max())
