"""How the data were censored, so that effects and replicates can be censored the same way."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from crossbayes.regression.censoring.response_bounds import Bounds
from crossbayes.regression.censoring.response_data import EXACT, INTERVAL, LEFT, RIGHT

INVERSE_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2
Limits = tuple[np.ndarray, np.ndarray]  # each row's lower and upper limit


@dataclass(frozen=True)
class CensoringScheme:
    """The censoring mechanism, by `kind`.

    - limits: a value at or beyond its row's `lower_limit` or `upper_limit` is censored. `imputed`
      counts the rows whose limit was estimated.
    - inspections: a row's two limits are equal, and only the side of its value is recorded.
    - brackets: `cuts` partition the real line, and values in an `is_censored` bin are censored.
    - unknown: intervals overlap, and the data do not show how other values would be censored.
    """

    kind: Literal["limits", "inspections", "brackets", "unknown"]
    lower_limit: np.ndarray
    upper_limit: np.ndarray
    imputed: int = 0
    cuts: np.ndarray | None = None
    is_censored: np.ndarray | None = None

    @property
    def limits(self) -> Limits | None:
        """The limits between which a value is exact, or None if no row has a finite one."""
        limits = (self.lower_limit, self.upper_limit)
        return limits if self.kind == "limits" and np.isfinite(limits).any() else None

    def select_rows(self, rows: np.ndarray) -> CensoringScheme:
        return replace(self, lower_limit=self.lower_limit[rows], upper_limit=self.upper_limit[rows])

    def censor_values(self, latent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper bounds that would be recorded for the values `latent`."""
        if self.cuts is not None and self.is_censored is not None:
            index = np.searchsorted(self.cuts, latent) - 1
            lower = np.where(self.is_censored[index], self.cuts[index], latent)
            return lower, np.where(self.is_censored[index], self.cuts[index + 1], latent)
        lower = np.where(latent <= self.lower_limit, -np.inf, np.minimum(latent, self.upper_limit))
        upper = np.where(latent >= self.upper_limit, np.inf, np.maximum(latent, self.lower_limit))
        return lower, upper


def infer_censoring_scheme(bounds: Bounds, side: np.ndarray, matrix: np.ndarray) -> CensoringScheme:
    """Infer the scheme. `matrix` only breaks ties, to make the result invariant to row order."""
    value = np.where(side == LEFT, bounds.upper, bounds.lower)
    no_limit = np.full(len(side), np.nan)
    if (side == INTERVAL).any():
        low, high = bounds.lower[side != EXACT], bounds.upper[side != EXACT]
        cuts = np.unique(np.concatenate([[-np.inf, np.inf], low, high]))
        indices = np.searchsorted(cuts, low)
        exact_values = value[(side == EXACT) & ~np.isin(value, cuts)]
        is_censored = ~np.isin(np.arange(len(cuts) - 1), np.searchsorted(cuts, exact_values) - 1)
        if (cuts[indices + 1] == high).all() and is_censored[indices].all():
            return CensoringScheme("brackets", no_limit, no_limit, 0, cuts, is_censored)
        return CensoringScheme("unknown", no_limit, no_limit)
    if not (side == EXACT).any():
        return CensoringScheme("inspections", value, value)
    negated, is_lower_imputed = _impute_limits(-value, -bounds.lower_limit, side == LEFT, matrix)
    upper, is_upper_imputed = _impute_limits(value, bounds.upper_limit, side == RIGHT, matrix)
    # A row censored on one side can contradict a limit on the other, which then does not apply.
    lower = np.where((-negated >= upper) & (side != LEFT), -np.inf, -negated)
    upper = np.where(lower >= upper, np.inf, upper)
    return CensoringScheme("limits", lower, upper, int((is_lower_imputed | is_upper_imputed).sum()))


def _impute_limits(
    value: np.ndarray, recorded: np.ndarray, is_censored: np.ndarray, matrix: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's upper limit, and whether it was imputed.

    An uncensored row's unrecorded limit is at least its value, so it gets a quantile of the limits'
    Kaplan–Meier distribution above that value. All rows share a sole limit if none exceeds it.
    """
    upper = np.where(is_censored, value, recorded)
    missing = np.flatnonzero(np.isnan(upper))
    limits, counts = np.unique(value[is_censored], return_counts=True)
    is_imputed = np.zeros(len(value), dtype=bool)
    if not limits.size or (len(limits) == 1 and value.max() == limits[0]):
        upper[missing] = limits[0] if limits.size else np.inf
        return upper, is_imputed
    count_above = len(value) - np.searchsorted(np.sort(value), limits, side="right")
    survival = np.cumprod(count_above / (count_above + counts))
    missing = missing[np.lexsort([*matrix[missing].T, value[missing]])]
    row_survival = np.append(1, survival)[np.searchsorted(limits, value[missing])]
    # A low-discrepancy sequence gives an average less variance than random numbers do.
    target = row_survival * ((np.arange(len(missing)) * INVERSE_GOLDEN_RATIO + 0.5) % 1)
    upper[missing] = np.append(limits, np.inf)[np.searchsorted(-survival, -target)]
    is_imputed[missing] = True
    return upper, is_imputed
