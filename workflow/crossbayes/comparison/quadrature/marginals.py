"""The distribution of any function of the parameters, from a lattice.

Sorting the nodes would give quantiles only to within the spacing. Instead the density is
integrated along each line of the lattice up to where the function crosses a given value. The sum
over the lines is again a trapezoid rule of a smooth function, and keeps that rule's accuracy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri, sici

from crossbayes.comparison.quadrature.lattice import MAX_LOG_DEPTH, Lattice
from crossbayes.results.reference import QUANTILES, Marginal

Quantities = Callable[[np.ndarray], np.ndarray]
SEGMENTS_PER_STEP = 12
MIN_MASS = 1e-11  # lines and segments with less mass are omitted
SCORES = np.linspace(-3.8, 3.8, 153)  # the normal scores at which the distribution is computed
MIN_CUTS = 20
BOUNDARY_LOG_DEPTH = 5.0  # the outermost nodes: those within this much of the lattice's log depth
MAX_BOUNDARY_CONTRIBUTION = 5e-4  # a moment with a larger fraction from them is undefined


def compute_moments(
    lattice: Lattice, values: np.ndarray
) -> tuple[float | None, float | None, float]:
    """Return the mean and sd, each None if undefined, and the truncation error in sds."""
    weights = lattice.weights
    is_boundary = weights < weights.max() * np.exp(BOUNDARY_LOG_DEPTH - MAX_LOG_DEPTH)
    origin = values[weights.argmax()]
    with np.errstate(all="ignore"):
        offsets = values - origin
        shift = weights @ offsets
        first, second = weights * np.abs(offsets), weights * (offsets - shift) ** 2
        fractions = [part[is_boundary].sum() / (part.sum() or 1) for part in (first, second)]
    if not fractions[0] < MAX_BOUNDARY_CONTRIBUTION:
        return None, None, 0.0
    if not fractions[1] < MAX_BOUNDARY_CONTRIBUTION:
        return float(origin + shift), None, float(fractions[0])
    return float(origin + shift), float(np.sqrt(second.sum())), float(max(fractions))


def compute_marginals(lattice: Lattice, quantities: Quantities) -> list[tuple[Marginal, float]]:
    """Return the marginal and the truncation error of each column of `quantities(points)`."""
    get_segments = cache(lambda axis: _LineSegments.from_lattice(lattice, axis, quantities))
    units = np.eye(lattice.nodes.shape[1])
    stepped = np.array([quantities(lattice.to_points(lattice.nodes + unit)) for unit in units])
    results = []
    for column, values in enumerate(quantities(lattice.to_points(lattice.nodes)).T):
        mean, sd, error = compute_moments(lattice, values)
        marginal = Marginal(mean=mean, sd=sd)
        if np.isfinite(values).all():
            axis = _find_steepest_axis(lattice, values, stepped[:, :, column])
            _add_quantiles_and_density(marginal, get_segments(axis), column)
        results.append((marginal, error))
    return results


def _find_steepest_axis(lattice: Lattice, values: np.ndarray, stepped: np.ndarray) -> int:
    """Return the axis on which a step changes the rank most. `stepped` is (axis, node)."""
    order = np.argsort(values)
    ranks = partial(np.interp, xp=values[order], fp=np.cumsum(lattice.weights[order]))
    return int((np.abs(ranks(stepped) - ranks(values)) @ lattice.weights).argmax())


@dataclass(frozen=True)
class _LineSegments:
    """Short segments of the lattice's lines along one axis.

    `slope` is the change in mass from one segment to the next. `values` holds the quantities at
    the start, middle and end of each segment: (3, segment, quantity).
    """

    mass: np.ndarray
    slope: np.ndarray
    values: np.ndarray

    @classmethod
    def from_lattice(cls, lattice: Lattice, axis: int, quantities: Quantities) -> _LineSegments:
        is_significant = lattice.weights > MIN_MASS / 100
        nodes, weights = lattice.nodes[is_significant], lattice.weights[is_significant]
        offsets = nodes - nodes.min(axis=0)
        offsets[:, axis] = 0
        codes = np.ravel_multi_index(tuple(offsets.T), offsets.max(axis=0) + 1)
        _, first, line = np.unique(codes, return_index=True, return_inverse=True)
        low, high = nodes[:, axis].min() - 1, nodes[:, axis].max() + 1
        table = np.zeros((len(first), high - low + 1))
        table[line, nodes[:, axis] - low] = weights
        # Sinc interpolation is what the trapezoid rule integrates, and Si is its integral.
        edges = np.linspace(low, high, (high - low) * SEGMENTS_PER_STEP + 1)
        integrals = sici(np.pi * (edges - np.arange(low, high + 1)[:, None]))[0] / np.pi
        mass = table @ np.diff(integrals, axis=1)
        # Beyond a line's nodes, the interpolant consists of ringing artefacts.
        inside = np.repeat((table[:, 1:] > 0) | (table[:, :-1] > 0), SEGMENTS_PER_STEP, axis=1)
        rows, segments = np.nonzero(inside & (np.abs(mass) > MIN_MASS))
        t = nodes[first][rows].astype(float)
        values = []
        for part in (0, 0.5, 1):
            t[:, axis] = edges[segments] + part / SEGMENTS_PER_STEP
            values.append(quantities(lattice.to_points(t)))
        total = mass[rows, segments].sum()
        slope = np.gradient(mass, axis=1)
        return cls(mass[rows, segments] / total, slope[rows, segments] / total, np.array(values))

    def compute_cdf(self, column: int, cuts: np.ndarray) -> np.ndarray:
        """Return the CDF of the quantity `column` at the sorted `cuts`."""
        start, middle, end = self.values[:, :, column]
        first = np.searchsorted(cuts, np.minimum(start, end))
        stop = np.searchsorted(cuts, np.maximum(start, end))
        complete = np.cumsum(np.bincount(stop, self.mass, len(cuts) + 1))[:-1]
        # One entry for each cut that falls inside a segment.
        counts: np.ndarray = np.subtract(stop, first)
        segment = np.repeat(np.arange(len(counts)), counts)
        cut = np.arange(len(segment)) + np.repeat(stop - np.cumsum(counts), counts)
        rise, mass = (end - start)[segment], self.mass[segment]
        fraction = (cuts[cut] - start[segment]) / rise
        curvature = np.clip(4 * ((start - middle) + (end - middle))[segment] / rise, -1, 1)
        correction = (mass * curvature - self.slope[segment]) * fraction * (1 - fraction) / 2
        prefix = mass * fraction + correction
        return complete + np.bincount(cut, np.where(rise > 0, prefix, mass - prefix), len(cuts))


def _add_quantiles_and_density(marginal: Marginal, lines: _LineSegments, column: int) -> None:
    """Leave `marginal` unchanged if the quantity `column` is constant or discrete."""
    if not np.isfinite(lines.values[:, :, column]).all():
        return
    middle = lines.values[1, :, column]
    order = np.argsort(middle)
    cdf = np.cumsum(np.abs(lines.mass[order]))
    cuts = np.unique(middle[order][np.searchsorted(cdf, ndtr(SCORES) * cdf[-1])])
    origin = cuts[len(cuts) // 2]
    # A quantity is nearly linear in its normal score. The first cuts are unevenly spaced, so they
    # only determine the cuts of the second pass.
    for _ in range(2):
        scores = ndtri(np.clip(lines.compute_cdf(column, cuts), 1e-12, 1 - 1e-12))
        is_increasing = np.diff(np.maximum.accumulate(scores), prepend=-np.inf) > 1e-6
        if is_increasing.sum() < MIN_CUTS:
            return
        curve = PchipInterpolator(scores[is_increasing], cuts[is_increasing] - origin)
        cuts = np.unique(origin + curve(np.clip(SCORES, scores[0], scores.max())))
    marginal.quantiles = {name: float(origin + curve(ndtri(p))) for name, p in QUANTILES.items()}
    knots = SCORES[(scores[0] < SCORES) & (scores.max() > SCORES)][1:-1]
    slopes = curve(knots, 1)
    knots, slopes = knots[slopes > 0], slopes[slopes > 0]
    marginal.grid = (origin + curve(knots)).tolist()
    marginal.density = (np.exp(-(knots**2) / 2) / np.sqrt(2 * np.pi) / slopes).tolist()
