"""Coordinates in which the coefficients are independent, given the latent values and tau.

Updating such coordinates one by one is as good as updating all coefficients at once.
"""

from dataclasses import dataclass

import numpy as np

from crossbayes.authoring import Data


@dataclass(frozen=True)
class Coordinates:
    """beta = beta_centre + basis @ u, and a row's mean lies `gap - u @ slope` below its bound.

    The rows are those of prepare.py: k + 1 for all exact ones, then the tails, then the intervals.
    Each u[j] has a normal prior with the mean prior_weighted_mean[j] / prior_precision[j].
    """

    basis: np.ndarray
    gap: np.ndarray
    slope: np.ndarray
    prior_precision: np.ndarray
    prior_weighted_mean: np.ndarray


def build_coordinates(data: Data) -> Coordinates:
    k, kinds = data["k"], ("exact", "tail", "interval")
    scale = data["beta_scale"][:, :k]
    slope = np.vstack([data[f"{kind}_slope"][:, :k] for kind in kinds])
    prior_slope = data["prior_map"] @ scale / data["beta_sd"][:, None]
    prior_gap = (data["beta_mean"] - data["prior_map"] @ data["beta_centre"]) / data["beta_sd"]

    # Whiten the sum of the rows' and the prior's cross-products, then rotate to diagonalise both.
    stacked = np.vstack([np.exp(data["log_tau_centre"] / 2) * slope, prior_slope])
    whitening = np.linalg.inv(np.linalg.qr(stacked, mode="r"))
    rotation = whitening @ np.linalg.svd(prior_slope @ whitening)[2].T
    prior_slope = prior_slope @ rotation
    return Coordinates(
        basis=scale @ rotation,
        gap=np.concatenate([data[f"{kind}_gap"] for kind in kinds]),
        slope=np.ascontiguousarray(rotation.T @ slope.T),
        prior_precision=(prior_slope**2).sum(axis=0),
        prior_weighted_mean=prior_gap @ prior_slope,
    )
