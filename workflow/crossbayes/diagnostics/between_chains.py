"""Potential scale reduction: Gelman and Rubin (1992), and Brooks and Gelman (1998)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtri

from crossbayes.diagnostics.duplicate_chains import describe_duplicate_chains, find_duplicate_chains
from crossbayes.diagnostics.inputs import as_draws, require_fraction
from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.results.draws import Draws

CONSTANT_CHAINS_NOTE = "the draws are constant within each chain"
COLLINEARITY_TOLERANCE = 1e-10  # the minimum eigenvalue of the within-chain correlation matrix
MAX_PARAMETERS = 2_000  # the multivariate PSRF's cost is quadratic in the parameter count
LARGE_DF = 1e10  # above it, the F distribution is replaced by its chi-squared limit


def gelman_rubin(chains: Any, confidence: float = 0.95) -> pd.DataFrame:
    """Return the potential scale reduction factor `psrf` and its `upper` limit, by parameter.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        confidence: The coverage of the two-sided interval that ends at `upper`.
    """
    require_fraction(confidence=confidence)
    draws = as_draws(chains)
    rescaled = RescaledDraws(draws.values)
    notes = _build_notes(draws, rescaled)
    factors = np.full((2, len(notes)), np.nan)
    if (usable := notes == "").any():
        n, centred_chains = draws.values.shape[1], rescaled.iter_centred_chains()
        moments = [(mean, np.einsum("ij,ij->j", x, x)) for mean, x in centred_chains]
        means, squares = np.array(moments).transpose(1, 0, 2)[:, :, usable]
        factors[:, usable] = _compute_psrf(means, squares / (n - 1), n, confidence)
    columns = {"psrf": factors[0], "upper": factors[1], "note": notes}
    return pd.DataFrame(columns, pd.Index(draws.names, name="parameter"))


def _compute_psrf(
    means: np.ndarray, variances: np.ndarray, n: int, confidence: float
) -> np.ndarray:
    """Return the PSRF and its upper limit, from (chain, parameter) moments of `n` draws each."""
    m = len(means)
    within = variances.mean(axis=0)
    # In units of the within-chain variance W.
    offsets, excess = (means - means.mean(axis=0)) ** 2 / within, variances / within - 1
    between = offsets.sum(axis=0) / (m - 1)
    within_error = (excess**2).sum(axis=0) / (m * (m - 1))
    shared_error = (excess * offsets).sum(axis=0) / (m * (m - 1))
    a, b = (n - 1) / n, (m + 1) / m
    pooled = a + b * between
    pooled_error = a**2 * within_error + 2 * (b * between) ** 2 / (m - 1) + 2 * a * b * shared_error
    # (d + 3)/(d + 1) with d = 2 V²/var(V), in a form that holds when var(V) is 0.
    correction = 1 + 2 * pooled_error / (2 * pooled**2 + pooled_error)
    level, df = (1 + confidence) / 2, 2 / np.maximum(within_error, 2 / LARGE_DF)
    f = np.where(df < LARGE_DF, fdtri(m - 1, df, level), chdtri(m - 1, 1 - level) / (m - 1))
    return np.sqrt(correction * np.array([pooled, a + f * b * between]))


def multivariate_psrf(chains: Any) -> pd.DataFrame:
    """Return the PSRF of the worst linear combination of the parameters, as one row.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.

    Returns:
        `mpsrf`, which weights the between-chain variance by 1 + 1/parameters, as R's coda does,
        and `mpsrf_published`, which weights it by 1 + 1/chains, as Brooks and Gelman do.
    """
    draws = as_draws(chains)
    m, n, parameter_count = draws.values.shape
    ratio, note = _compute_max_variance_ratio(draws)
    factors = np.sqrt((n - 1) / n + (1 + 1 / np.array([parameter_count, m])) * ratio)
    return pd.DataFrame({"mpsrf": [factors[0]], "mpsrf_published": [factors[1]], "note": [note]})


def _compute_max_variance_ratio(draws: Draws) -> tuple[float, str]:
    (m, n, parameter_count), names = draws.values.shape, draws.names
    if note := _describe_incomparable_chains(draws):
        return np.nan, note
    if not 2 <= parameter_count <= MAX_PARAMETERS:
        return np.nan, f"needs from 2 to {MAX_PARAMETERS:,} parameters"
    rescaled = RescaledDraws(draws.values)
    for name, note in zip(names, _build_notes(draws, rescaled), strict=True):
        if note:
            return np.nan, f"{name}: {note}"
    if m * (n - 1) < parameter_count:
        return np.nan, "needs more draws than parameters"
    means, scatter = rescaled.compute_scatter()
    norm = np.sqrt(np.diag(scatter))
    variances, axes = np.linalg.eigh(scatter / np.outer(norm, norm))
    if variances[0] < COLLINEARITY_TOLERANCE:
        first, second = sorted(np.argsort(-np.abs(axes[:, 0]))[:2])
        return np.nan, f"{names[first]} and {names[second]} are part of a linear relation"
    whitened = (means - means.mean(axis=0)) / norm @ axes / np.sqrt(variances / (m * (n - 1)))
    return float(np.linalg.norm(whitened, 2) ** 2 / (m - 1)), ""


def _describe_incomparable_chains(draws: Draws) -> str:
    if len(draws.values) < 2:
        return "needs at least two chains"
    duplicates = find_duplicate_chains(draws.values)
    return describe_duplicate_chains(duplicates) if duplicates else ""


def _build_notes(draws: Draws, rescaled: RescaledDraws) -> np.ndarray:
    notes = rescaled.notes.copy()
    notes[rescaled.usable & rescaled.constant_within_chains] = CONSTANT_CHAINS_NOTE
    if note := _describe_incomparable_chains(draws):
        notes[(notes == "") | (len(draws.values) < 2)] = note
    return notes
