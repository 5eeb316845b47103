"""The exact posterior of a small model, by quadrature of its reference log density."""

import math
from contextlib import suppress

import numpy as np

from crossbayes.comparison.quadrature.lattice import (
    SINH_SCALE,
    BudgetExceededError,
    Lattice,
    LatticeTransform,
    QuadratureError,
    build_lattice,
)
from crossbayes.comparison.quadrature.marginals import compute_marginals, compute_moments
from crossbayes.model.optimization import find_mode
from crossbayes.model.posterior import Posterior
from crossbayes.results.reference import QUANTILES, Marginal, Reference, compute_robust_sd
from crossbayes.utils.errors import FitError

MAX_PARAMETERS = 3
MAX_POINTS = 1_500_000  # over all grids
MAX_CELLS = 2_500_000_000  # points × rows
MIN_POINTS = {1: 1_000, 2: 5_000, 3: 25_000}  # for a normal posterior, with the mode search
FIRST_STEP, STEP_RATIO, MAX_GRIDS = 0.6, 0.75, 10
TARGET_ERROR, MAX_ERROR = 1e-5, 1e-3  # in sds: the first stops refinement, the second rejects
LARGE_GRID, LARGE_GRID_TARGET_ERROR = 100_000, 1e-4  # a looser target above this node count
SEARCH_COUNT = 8


def compute_exact_reference(posterior: Posterior | None) -> Reference:
    """Refine the lattice until two successive results agree. Their difference is the error."""
    try:
        if posterior is None:
            raise QuadratureError("the model has no plain log density (density.py)")
        with np.errstate(all="ignore"):
            return _refine_lattice(posterior, _compute_point_budget(posterior))
    except QuadratureError as error:
        return Reference(reason=f"There is no exact reference, because {error}.")


def _compute_point_budget(posterior: Posterior) -> int:
    if posterior.size > MAX_PARAMETERS:
        raise QuadratureError(
            f"the model has {posterior.size:,} parameters, and quadrature takes {MAX_PARAMETERS}"
        )
    row_count, max_rows = posterior.row_count, MAX_CELLS // MIN_POINTS[posterior.size]
    if row_count > max_rows:
        raise QuadratureError(
            f"the data have {row_count:,} rows, and quadrature of this model takes {max_rows:,}"
        )
    return min(MAX_POINTS, MAX_CELLS // row_count)


def _refine_lattice(posterior: Posterior, budget: int) -> Reference:
    modes = _find_modes(posterior)
    centres = np.array([mode.centre for mode in modes])
    names = _list_deterministic_quantities(posterior, modes[0])
    coarse, result = None, None
    for step in FIRST_STEP * STEP_RATIO ** np.arange(MAX_GRIDS):
        if not all(_is_resolved(mode, modes[0], step) for mode in modes):
            continue
        try:
            lattice = build_lattice(posterior, modes[0], step, centres, budget)
        except BudgetExceededError:
            if result is None:
                raise
            break
        budget -= len(lattice.nodes)
        fine = _summarise_lattice(posterior, lattice, names)
        if coarse is not None:
            result, change = _add_errors(fine, coarse, posterior.names)
            next_count = len(lattice.nodes) / STEP_RATIO**posterior.size
            target = LARGE_GRID_TARGET_ERROR if next_count > LARGE_GRID else TARGET_ERROR
            if change < target or next_count > budget:
                break
        coarse = fine
    if result is None:
        raise QuadratureError("the posterior has peaks too far apart for one grid")
    if not (error := result.error or 0) <= MAX_ERROR:
        amount = f" differ by {error:.2g} sd" if error < math.inf else " disagree"
        raise QuadratureError(
            f"the two finest grids{amount}: the posterior has a jump, a kink or a narrow ridge"
        )
    return result


def _find_modes(posterior: Posterior) -> list[LatticeTransform]:
    """Return the non-negligible modes found from dispersed starts, in decreasing order of mass."""
    centre, scale = posterior.guess
    rng, identity = np.random.default_rng(0), np.eye(posterior.size)
    modes: list[LatticeTransform] = []

    def search_mode(start: np.ndarray, initial_scale: np.ndarray) -> None:
        with suppress(FitError, np.linalg.LinAlgError):
            mode = LatticeTransform(
                *find_mode(posterior.log_density_unconstrained, start, initial_scale)
            )
            if all(np.linalg.norm(other.to_coordinates(mode.centre)) > 0.1 for other in modes):
                modes.append(mode)

    search_mode(centre, scale)
    if modes:
        centre, scale = modes[0].centre, modes[0].scale
    # A second mode usually results from a sign change or from label switching.
    for start in [*(centre * (1 - 2 * identity)), -centre, np.roll(centre, 1)]:
        search_mode(start, scale)
    for distance in np.geomspace(3, 30, SEARCH_COUNT // 2):
        offset = distance * scale @ rng.standard_normal(posterior.size)
        search_mode(centre + offset, scale)
        search_mode(centre - offset, scale)
    if not modes:
        raise QuadratureError("no smooth peak of the density was found to centre a grid on")
    log_densities = posterior.log_density_unconstrained(np.array([mode.centre for mode in modes]))
    log_masses = log_densities + [np.linalg.slogdet(mode.scale)[1] for mode in modes]
    cutoff = log_masses.max() + np.log(TARGET_ERROR / 1e4)
    return [
        _align_axes(modes[i], posterior) for i in np.argsort(-log_masses) if log_masses[i] > cutoff
    ]


def _align_axes(mode: LatticeTransform, posterior: Posterior) -> LatticeTransform:
    """Make the scale triangular with bounded parameters first, so their skew is axis-aligned."""
    order = np.argsort(np.isinf(posterior.lower) & np.isinf(posterior.upper), kind="stable")
    triangle = np.linalg.qr(mode.scale[order].T, mode="r").T
    return LatticeTransform(mode.centre, triangle[np.argsort(order)])


def _is_resolved(mode: LatticeTransform, transform: LatticeTransform, step: float) -> bool:
    """Return whether the node spacing at `mode` is small relative to the mode's scale."""
    spacing = transform.scale * step * np.cosh(transform.to_coordinates(mode.centre) / SINH_SCALE)
    return bool(np.linalg.norm(np.linalg.solve(mode.scale, spacing), axis=0).max() < 1.5)


def _list_deterministic_quantities(posterior: Posterior, mode: LatticeTransform) -> list[str]:
    """Return the parameters and derived quantities, except random ones such as predictions."""
    coordinates = np.random.default_rng(0).normal(size=(32, posterior.size))
    points = posterior.constrain(mode.to_points(coordinates))
    names, forwards = posterior.with_derived(points)
    backwards = posterior.with_derived(points[::-1])[1][::-1]
    is_equal = np.isclose(forwards, backwards, rtol=1e-12, atol=0).all(axis=0)
    return [name for name, fixed in zip(names, is_equal, strict=True) if fixed]


def _summarise_lattice(posterior: Posterior, lattice: Lattice, names: list[str]) -> Reference:
    """Return the results of one lattice. Their `error` is only the truncation error."""

    def compute_quantities(unconstrained: np.ndarray) -> np.ndarray:
        all_names, values = posterior.with_derived(posterior.constrain(unconstrained))
        return values[:, [all_names.index(name) for name in names]]

    results = compute_marginals(lattice, compute_quantities)
    points = lattice.to_points(lattice.nodes)
    log_prior = posterior.log_prior(posterior.constrain(points)) + posterior.log_jacobian(points)
    mean, sd, _ = compute_moments(lattice, lattice.log_density - log_prior)
    return Reference(
        marginals={name: marginal for name, (marginal, _) in zip(names, results, strict=True)},
        log_likelihood=Marginal(mean=mean, sd=sd),
        log_evidence=lattice.log_integral,
        error=max(error for _, error in results),
        points=len(points),
    )


def _add_errors(fine: Reference, coarse: Reference, required: list[str]) -> tuple[Reference, float]:
    """Return `fine` with errors and no unconverged derived quantity, and the largest change."""
    kept = {}
    for name, marginal in fine.marginals.items():
        change = _measure_change(marginal, coarse.marginals[name])
        if name in required or change < MAX_ERROR:
            kept[name] = change
    evidence_error = abs((fine.log_evidence or 0) - (coarse.log_evidence or 0))
    update = {
        "marginals": {name: fine.marginals[name] for name in kept},
        "log_evidence_error": evidence_error,
        "error": max(*kept.values(), evidence_error, fine.error or 0),
    }
    return fine.model_copy(update=update), max(*kept.values(), evidence_error)


def _measure_change(fine: Marginal, coarse: Marginal) -> float:
    if not (fine.quantiles and coarse.quantiles):
        return math.inf
    pairs = [(fine.mean, coarse.mean), (fine.sd, coarse.sd)]
    pairs += [(fine.quantiles[name], coarse.quantiles[name]) for name in QUANTILES]
    largest = max(abs(a - b) for a, b in pairs if a is not None and b is not None)
    return largest / (fine.sd or compute_robust_sd(fine.quantiles["q25"], fine.quantiles["q75"]))
