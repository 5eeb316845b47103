"""The data and starts that only the BUGS language needs. README.md lists those for ports."""

import numpy as np
from scipy.special import stdtr

from crossbayes.authoring import Data, Values, draw_between_bounds

from .independent import build_coordinates

OBSERVED = ("y", "y_latent", "censored", "uncensored", "inside", "row_value", "row_inside")
NEGLIGIBLE_PROBABILITY = 1e-12


def inputs(data: Data) -> Data:
    return _build_port_inputs(data) | _build_bundled_model_inputs(_drop_inactive_rows(data))


def starts(data: Data, start: Values, rng: np.random.Generator) -> Values:
    latent = draw_between_bounds(data["lower"], data["upper"], data["unit"], rng)
    return {
        "y_latent": np.where(data["censored"], latent, np.nan),
        "u": np.linalg.solve(data["u_basis"], start["beta"] - data["beta_centre"]),
        "precision": start["tau"] * data["unit"] ** 2,
    }


def _build_port_inputs(data: Data) -> Data:
    censored = data["censored"] == 1
    bounds = np.column_stack([data["lower"], data["upper"]])
    root = data["prior_map"] / data["beta_sd"][:, None]
    return {
        "y_latent": np.where(censored, np.nan, data["y"]),
        "uncensored": 1 - data["censored"],
        "inside": np.ones(data["n"]),
        "bounds": np.where(censored[:, None], bounds, [-np.inf, np.inf]),
        "beta_prior_mean": np.linalg.solve(data["prior_map"], data["beta_mean"]),
        "beta_prior_precision": root.T @ root,
    }


def _drop_inactive_rows(data: Data) -> Data:
    """Drop one-sided rows whose likelihood is 1 throughout the posterior.

    With an extreme predictor, such a row's latent value would limit each step of beta to a tiny
    fraction of its sd.
    """
    sigma = np.exp(-data["log_tau_centre"] / 2)
    mean_sd = np.linalg.norm(data["tail_slope"], axis=1)
    degrees_of_freedom = max(1, data["n_exact"] + data["n_interval"] - data["k"])
    crossing_probability = stdtr(degrees_of_freedom, -data["tail_gap"] / np.hypot(mean_sd, sigma))
    is_kept = crossing_probability > NEGLIGIBLE_PROBABILITY
    kept_rows = {name: data[name][is_kept] for name in ("tail_gap", "tail_slope")}
    return data | kept_rows | {"n_tail": int(is_kept.sum())}


def _build_bundled_model_inputs(data: Data) -> Data:
    coords, unit, k = build_coordinates(data), np.exp(-data["log_tau_centre"] / 2), data["k"]
    # With fewer than k + 1 exact rows, the last rows of their QR factor are zero.
    exact = min(data["n_exact"], k + 1)
    rows = np.r_[:exact, k + 1 : len(coords.gap)]
    gap, tail_count = coords.gap[rows] / unit, data["n_tail"]
    radius = data["interval_radius"] / unit
    below = np.concatenate([np.full(exact + tail_count, np.inf), radius])
    above = np.concatenate([np.full(exact, np.inf), np.zeros(tail_count), radius])
    return {
        "unit": unit,
        "u_basis": coords.basis,
        "u_mean": coords.prior_weighted_mean / coords.prior_precision,
        "u_precision": coords.prior_precision,
        "n_folded": data["n_exact"] - exact,
        "n_rows": len(rows),
        "row_slope": coords.slope.T[rows] / unit,
        "row_value": np.where(rows <= k, gap, np.nan),
        "row_inside": np.ones(len(rows)),
        "row_bounds": np.column_stack([gap - below, gap + above]),
    }
