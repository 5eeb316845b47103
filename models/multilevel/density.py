"""The reference log density. Each parameter arrives with a leading axis of points."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betaln

from crossbayes.authoring import NORMAL, Data, Parameter, Values, half_t_logpdf, normal_logpdf


def parameters(data: Data) -> dict[str, Parameter]:
    partial = Parameter((data["n_pairs"],), lower=-1, upper=1, shown=False)
    return {
        "beta": Parameter((data["k"],), labels=data["terms"]),
        "sigma": Parameter(lower=0),
        "sd": Parameter((data["q"],), lower=0, labels=data["sd_names"]),
        **({"partial": partial} if data["n_pairs"] else {}),
        "u": Parameter((data["m"],), shown=False),
    }


def log_prior(values: Values, data: Data) -> np.ndarray:
    root = values["sd"][:, :, None] * compute_correlation_cholesky(values, data)
    total = top_level_prior(values, data)
    standardised: list[np.ndarray] = []
    for b, (first, last) in enumerate(zip(data["first"], data["last"], strict=True)):
        earlier_batches = data["earlier"][data["later"] == b + 1] - 1
        mean = sum(root[:, b, a, None] * standardised[a] for a in earlier_batches)
        batch, sd = values["u"][:, first - 1 : last], root[:, b, b, None]
        total += normal_logpdf(batch, mean, sd).sum(axis=1)
        standardised.append((batch - mean) / sd)
    return total


def top_level_prior(values: Values, data: Data) -> np.ndarray:
    """Return the log density of the priors that a study can set: all but that of `u`."""
    beta = normal_logpdf(values["beta"] @ data["prior_map"].T, data["beta_mean"], data["beta_sd"])
    total = beta.sum(axis=1) + half_t_logpdf(values["sigma"], data["sigma_df"], data["sigma_scale"])
    total += half_t_logpdf(values["sd"], data["sd_df"], data["sd_scale"]).sum(axis=1)
    if data["n_pairs"]:
        shape, partial = data["partial_shape"], values["partial"]
        total += ((shape - 1) * np.log1p(-(partial**2)) - betaln(shape, 0.5)).sum(axis=1)
    return total


def log_likelihood(values: Values, data: Data) -> np.ndarray:
    mean = values["beta"] @ data["X"].T + values["u"] @ build_varying_matrix(data).T
    ends = (data["lower"], data["upper"], data["side"])
    return NORMAL.log_likelihood(mean, values["sigma"], *ends)


def derive(values: Values, data: Data) -> Values:
    root = compute_correlation_cholesky(values, data)
    pairs = zip(data["cor_names"], data["earlier"] - 1, data["later"] - 1, strict=True)
    return {name: (root[:, a] * root[:, b]).sum(axis=1) for name, a, b in pairs}


def compute_correlation_cholesky(values: Values, data: Data) -> np.ndarray:
    """Return the Cholesky factor of the batches' correlation matrix: (points, q, q)."""
    root = np.tile(np.eye(data["q"]), (len(values["sd"]), 1, 1))
    for p, (a, b) in enumerate(zip(data["earlier"] - 1, data["later"] - 1, strict=True)):
        root[:, b, a] = root[:, b, b] * values["partial"][:, p]
        root[:, b, b] *= np.sqrt(1 - values["partial"][:, p] ** 2)
    return root


def build_varying_matrix(data: Data) -> csr_array:
    """Return Z as a sparse (n, m) matrix."""
    row_starts = data["w"] * np.arange(data["n"] + 1)
    entries = (data["Z_value"].ravel(), data["Z_position"].ravel() - 1, row_starts)
    return csr_array(entries, shape=(data["n"], data["m"]))
