"""Selection of the parameter pairs whose funnel geometry best explains the divergences."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.results.draws import Draws

MAX_DRAWS = 4_000
MAX_SCALE_CANDIDATES = 8
REDUNDANT_CORRELATION = 0.995  # above it, ranks are equivalent, as for a variance and its sd
BASELINE_SCORE = 0.1  # of a scale candidate that is unrelated to the divergences


def find_funnel_pairs(draws: Draws, count: int) -> list[tuple[str, str]]:
    """Return up to `count` pairs (parameter, scale) with one scale, the strongest funnel first.

    A scale has divergences at one end of its range, and the other parameters' sd depends on it.
    """
    names = np.array(draws.names)[RescaledDraws(draws.values).usable]
    if len(names) < 2:
        return []
    diverging = draws.stats["diverging"].ravel() != 0
    thinned = thin_indices(np.arange(len(diverging)), MAX_DRAWS)
    rows = np.concatenate([thinned, thin_indices(np.flatnonzero(diverging), MAX_DRAWS)])
    sample = pd.DataFrame(draws.pooled[rows], columns=draws.names)[names]
    scores = ndtri((sample.rank().to_numpy() - 0.5) / len(rows))
    scores, divergent = scores[: len(thinned)], scores[len(thinned) :]
    mean_shift = np.abs(divergent.mean(axis=0) - scores.mean(axis=0))
    # A few divergences locate nothing, so positive parameters get a higher score.
    is_positive = (sample.min() > 0).to_numpy()
    scale_scores = (BASELINE_SCORE + mean_shift) * np.where(is_positive, 1, 0.5)
    candidates = np.argsort(-scale_scores, kind="stable")[:MAX_SCALE_CANDIDATES]
    scores = _standardize_columns(scores)
    is_redundant = np.abs(scores[:, candidates].T @ scores) > REDUNDANT_CORRELATION
    dependence = np.abs(scores[:, candidates].T @ _standardize_columns(np.abs(scores)))
    dependence[is_redundant] = -1
    best = int(np.argmax(dependence.max(axis=1) * scale_scores[candidates]))
    partners = np.argsort(-dependence[best], kind="stable")[:count]
    scale = str(names[candidates[best]])
    return [(str(names[i]), scale) for i in partners if not is_redundant[best, i]]


def thin_indices(indices: np.ndarray, max_count: int) -> np.ndarray:
    return indices[:: max(1, -(-len(indices) // max_count))]


def _standardize_columns(columns: np.ndarray) -> np.ndarray:
    """Return `columns` centred and with unit norm, so that dot products are correlations."""
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
