"""A model's reference log density on one dataset, as functions of flat points.

A point is a row with one column for each scalar of the model's parameters, on their natural
scale. Functions take many points at once: an array of the shape (points, size).
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from crossbayes.data.dataset import Data
from crossbayes.model.hooks import DensityHooks, Values
from crossbayes.model.loader import ModelSpec
from crossbayes.model.parameter import Parameter
from crossbayes.results.draws import Draws, build_element_names
from crossbayes.utils.errors import FitError

CELLS_PER_CHUNK = 250_000  # of a points × rows matrix: small enough for the processor's cache


class Posterior:
    """The `LogDensity` that the hooks `density` define on `data`."""

    def __init__(self, density: DensityHooks, data: Data) -> None:
        self.density, self.data = density, data
        self._checked_hooks: set[str] = set()
        self.parameters: dict[str, Parameter] = density.parameters(data)
        self.labels = {
            name: list(p.labels or build_element_names(name, p.shape))
            for name, p in self.parameters.items()
        }
        self.names = [label for labels in self.labels.values() for label in labels]
        self.size = len(self.names)
        elements = [p for name, p in self.parameters.items() for _ in self.labels[name]]
        self.lower = np.array([p.lower for p in elements], dtype=float)
        self.upper = np.array([p.upper for p in elements], dtype=float)
        self.hidden = [name for name, p in zip(self.names, elements, strict=True) if not p.shown]
        has_lower, has_upper = np.isfinite(self.lower), np.isfinite(self.upper)
        self._lower_only, self._upper_only = has_lower & ~has_upper, has_upper & ~has_lower
        self._interval = has_lower & has_upper
        self._width = self.upper[self._interval] - self.lower[self._interval]

    @classmethod
    def from_model(cls, model: ModelSpec, data: Data) -> Posterior | None:
        """Return None for a model without a reference log density."""
        return cls(model.density, data) if model.density else None

    def unflatten(self, points: np.ndarray) -> Values:
        """Return each parameter as an array of the shape (points, ...)."""
        ends = np.cumsum([len(labels) for labels in self.labels.values()])
        blocks = np.split(points, ends[:-1], axis=1)
        return {
            name: block.reshape(len(points), *parameter.shape)
            for (name, parameter), block in zip(self.parameters.items(), blocks, strict=True)
        }

    def flatten(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        blocks = [np.asarray(values[name], dtype=float) for name in self.parameters]
        return np.concatenate([block.reshape(len(block), -1) for block in blocks], axis=1)

    def log_prior(self, points: np.ndarray) -> np.ndarray:
        result = self._call_density("log_prior", self.density.log_prior, points)
        if np.shape(result) not in ((), (len(points),)):  # one number is a flat prior
            raise FitError(
                f"density.py: log_prior gave the shape {np.shape(result)} for {len(points)} "
                "points. Give one value a point, by summing with axis=1."
            )
        return np.broadcast_to(result, len(points))

    def _call_density(self, name: str, function: Callable, points: np.ndarray) -> np.ndarray:
        """Call the hook `name`. Its first batch checks that it evaluates points independently."""
        result = function(self.unflatten(points), self.data)
        if len(points) > 1 and name not in self._checked_hooks:
            single = np.ravel(function(self.unflatten(points[:1]), self.data))
            batched = np.ravel(result)[: len(single)]
            if len(batched) < len(single) or not np.allclose(
                batched, single, rtol=1e-4, atol=1e-6, equal_nan=True
            ):
                raise FitError(
                    f"density.py: {name} gives a point different values in a batch and alone.",
                    "The first axis holds the points: sum with axis=1, never over all axes.",
                )
            self._checked_hooks.add(name)
        return result

    def iter_pointwise_log_likelihood(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the (points, rows) log-likelihood in chunks of points."""
        step = max(1, CELLS_PER_CHUNK // self.row_count)
        for start in range(0, len(points), step):
            yield self._compute_pointwise(points[start : start + step])

    def _compute_pointwise(self, points: np.ndarray) -> np.ndarray:
        result = self._call_density("log_likelihood", self.density.log_likelihood, points)
        if np.ndim(result) != 2 or len(result) != len(points):
            raise FitError(
                f"density.py: log_likelihood gave the shape {np.shape(result)}. It must be "
                f"(points, rows), here ({len(points)}, rows). Do not sum it."
            )
        return result

    def log_likelihood(self, points: np.ndarray) -> np.ndarray:
        sums = [chunk.sum(axis=1) for chunk in self.iter_pointwise_log_likelihood(points)]
        return np.concatenate([np.empty(0), *sums])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Log prior plus log-likelihood, with no Jacobian; -inf outside the bounds."""
        valid = self.contains(points)
        total = np.full(len(points), -np.inf)
        if valid.any():
            with np.errstate(all="ignore"):
                total[valid] = self.log_prior(points[valid]) + self.log_likelihood(points[valid])
        return np.where(np.isnan(total), -np.inf, total)

    def contains(self, points: np.ndarray) -> np.ndarray:
        return ((points > self.lower) & (points < self.upper)).all(axis=1)

    @cached_property
    def row_count(self) -> int:
        with np.errstate(all="ignore"):
            pointwise = self._compute_pointwise(self.constrain(np.zeros((1, self.size))))
        return max(1, pointwise.shape[1])

    def constrain(self, unconstrained: np.ndarray) -> np.ndarray:
        """Map `unconstrained` to the natural scale, by Stan's transforms."""
        lower, upper, interval = self._lower_only, self._upper_only, self._interval
        points = np.array(unconstrained, dtype=float)
        with np.errstate(over="ignore"):
            points[..., lower] = self.lower[lower] + np.exp(unconstrained[..., lower])
            points[..., upper] = self.upper[upper] - np.exp(unconstrained[..., upper])
        fractions = expit(unconstrained[..., interval])
        points[..., interval] = self.lower[interval] + self._width * fractions
        return points

    def unconstrain(self, points: np.ndarray) -> np.ndarray:
        lower, upper, interval = self._lower_only, self._upper_only, self._interval
        result = np.array(points, dtype=float)
        result[..., lower] = np.log(points[..., lower] - self.lower[lower])
        result[..., upper] = np.log(self.upper[upper] - points[..., upper])
        result[..., interval] = logit((points[..., interval] - self.lower[interval]) / self._width)
        return result

    def log_jacobian(self, unconstrained: np.ndarray) -> np.ndarray:
        """Return the log Jacobian determinant of `constrain` at `unconstrained`."""
        return self._compute_log_derivatives(unconstrained).sum(axis=-1)

    def compute_constrain_derivative(self, unconstrained: np.ndarray) -> np.ndarray:
        """Return the elementwise derivative of `constrain` at `unconstrained`."""
        signs = np.where(self._upper_only, -1, 1)
        return signs * np.exp(self._compute_log_derivatives(unconstrained))

    def _compute_log_derivatives(self, unconstrained: np.ndarray) -> np.ndarray:
        terms = np.where(self._lower_only | self._upper_only, unconstrained, 0.0)
        logits = unconstrained[..., self._interval]
        terms[..., self._interval] = np.log(self._width) + log_expit(logits) + log_expit(-logits)
        return terms

    def log_density_unconstrained(self, unconstrained: np.ndarray) -> np.ndarray:
        """Return the log density at `unconstrained`, including the log Jacobian."""
        return self.log_density(self.constrain(unconstrained)) + self.log_jacobian(unconstrained)

    @cached_property
    def guess(self) -> tuple[np.ndarray, np.ndarray]:
        """The unconstrained `centre` and `scale` of an approximation, centre + scale @ z."""
        if self.density.guess:
            return self.density.guess(self.data)
        return np.zeros(self.size), np.eye(self.size)

    def get_tail_indices(self) -> dict[str, float]:
        """Return the model's `tail_index` declarations, with arrays expanded to their elements."""
        indices = self.density.tail_index(self.data) if self.density.tail_index else {}
        return {
            label: index
            for name, index in indices.items()
            for label in self.labels.get(name, [name])
        }

    def draw_initial_point(self, seed: int) -> np.ndarray:
        """Return an overdispersed initial point for one chain."""
        centre, scale = self.guess
        z = np.random.default_rng(seed).uniform(-2, 2, self.size)
        return self.constrain(centre + scale @ z)

    def with_derived(self, points: np.ndarray) -> tuple[list[str], np.ndarray]:
        """Return the names and columns of the parameters, followed by the derived quantities."""
        derive = self.density.derive
        derived = derive(self.unflatten(points), self.data) if derive else {}
        if not derived:
            return self.names, points
        extra = Draws.from_variables({name: array[None] for name, array in derived.items()})
        return [*self.names, *extra.names], np.hstack([points, extra.pooled])

    def extract_points(self, draws: Draws) -> np.ndarray:
        """Return the pooled draws of the parameters. `draws` is a `Fit.all_draws`."""
        return draws.select(self.names).pooled
