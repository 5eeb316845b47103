"""The trapezoid rule on a lattice that expands until the density is negligible.

Node t represents the point centre + scale @ (SINH_SCALE * sinh(t / SINH_SCALE)). The spacing is
uniform near the mode and grows with the distance from it, so a heavy tail costs few nodes. For a
smooth density the error falls exponentially as the step shrinks.
"""

from dataclasses import dataclass

import numpy as np

from crossbayes.model.log_density import LogDensity

SINH_SCALE = 3.0
MAX_LOG_DEPTH = 30.0  # expansion stops where a node's weight is exp(-MAX_LOG_DEPTH) of the largest
MAX_COORDINATE = 200.0  # of t: sufficient for tails that decay as slowly as x^-1.5


class QuadratureError(Exception):
    """The message ends the sentence "There is no exact reference, because ..."."""


class BudgetExceededError(QuadratureError):
    """The lattice needs more density evaluations than its budget allows."""


@dataclass(frozen=True)
class LatticeTransform:
    centre: np.ndarray
    scale: np.ndarray

    def to_points(self, t: np.ndarray) -> np.ndarray:
        return self.centre + (SINH_SCALE * np.sinh(t / SINH_SCALE)) @ self.scale.T

    def to_coordinates(self, point: np.ndarray) -> np.ndarray:
        whitened = np.linalg.solve(self.scale, point - self.centre)
        return SINH_SCALE * np.arcsinh(whitened / SINH_SCALE)

    def log_jacobian(self, t: np.ndarray) -> np.ndarray:
        return np.log(np.cosh(t / SINH_SCALE)).sum(axis=-1) + np.linalg.slogdet(self.scale)[1]


@dataclass(frozen=True)
class Lattice:
    """`nodes` are integers, (node, dimension), at t = step * nodes. `weights` add up to 1."""

    transform: LatticeTransform
    step: float
    nodes: np.ndarray
    log_density: np.ndarray
    weights: np.ndarray
    log_integral: float

    def to_points(self, nodes: np.ndarray) -> np.ndarray:
        return self.transform.to_points(self.step * nodes)


def build_lattice(
    density: LogDensity, transform: LatticeTransform, step: float, modes: np.ndarray, budget: int
) -> Lattice:
    """Start at the nodes nearest to `modes`, and add the neighbours of each non-negligible node."""
    size, radius = density.size, int(MAX_COORDINATE / step) + 2
    shape = (2 * radius + 1,) * size
    strides = shape[0] ** np.arange(size)
    starts = np.rint([transform.to_coordinates(mode) / step for mode in modes]).astype(int)
    frontier = np.unique(np.ravel_multi_index(tuple((starts + radius).T), shape, mode="clip"))
    visited: set[int] = set()
    layers, max_log_weight = [], -np.inf
    while frontier.size:
        visited.update(frontier.tolist())
        if len(visited) > budget:
            raise BudgetExceededError(f"it would take over {budget:,} evaluations of the density")
        nodes = np.column_stack(np.unravel_index(frontier, shape)) - radius
        values = density.log_density_unconstrained(transform.to_points(step * nodes))
        log_weights = values + transform.log_jacobian(step * nodes)
        max_log_weight = max(max_log_weight, log_weights.max())
        if max_log_weight == np.inf:
            raise QuadratureError("the density is infinite at some points")
        layers.append((nodes, values, log_weights))
        is_significant = log_weights > max_log_weight - MAX_LOG_DEPTH
        if (np.abs(nodes[is_significant]) * step > MAX_COORDINATE).any():
            raise QuadratureError("the density does not fall off, so the posterior may be improper")
        neighbours = frontier[is_significant, None] + np.concatenate([strides, -strides])
        frontier = np.array(sorted(set(neighbours.ravel().tolist()) - visited), dtype=int)
    nodes, values, log_weights = (np.concatenate(part) for part in zip(*layers, strict=True))
    kept = log_weights > max_log_weight - MAX_LOG_DEPTH
    weights = np.exp(log_weights[kept] - max_log_weight)
    log_integral = max_log_weight + np.log(weights.sum()) + size * np.log(step)
    weights /= weights.sum()
    return Lattice(transform, step, nodes[kept], values[kept], weights, log_integral)
