"""The convergence criteria, shared by studies, `crossbayes diagnose` and simulation replicates.

The limits on R-hat and ESS are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from crossbayes.diagnostics.duplicate_chains import find_duplicate_chains
from crossbayes.diagnostics.multiplicity import find_chance_failures
from crossbayes.diagnostics.series import MIN_SERIES_LENGTH
from crossbayes.diagnostics.stuck_chains import StuckRun, find_constant_runs
from crossbayes.results.fit import Fit

MAX_RHAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True)
class CriteriaResult:
    """The arrays are masks over the parameters. Only `failing_by_chance` has chance failures."""

    too_short: bool
    duplicate_chains: dict[int, int]
    divergence_count: int
    stuck_runs: list[StuckRun]
    undefined: np.ndarray
    high_rhat: np.ndarray
    low_ess: np.ndarray
    failing_by_chance: np.ndarray

    @property
    def failing(self) -> np.ndarray:
        return self.high_rhat | self.low_ess

    @property
    def converged(self) -> bool:
        faults = (self.too_short, self.duplicate_chains, self.divergence_count, self.stuck_runs)
        return not (any(faults) or self.undefined.any() or self.failing.any())


def check_criteria(fit: Fit, statistics: Mapping[str, np.ndarray]) -> CriteriaResult:
    """Check `fit`, given its `rhat`, `ess_bulk` and `ess_tail` in the order of its parameters."""
    values = fit.draws.values
    rhat, ess = statistics["rhat"], np.minimum(statistics["ess_bulk"], statistics["ess_tail"])
    undefined = np.isnan(rhat) | np.isnan(ess)
    high_rhat, low_ess = (rhat > MAX_RHAT) & ~undefined, (ess < MIN_ESS) & ~undefined
    by_chance = find_chance_failures(values, high_rhat | low_ess, MIN_ESS)
    return CriteriaResult(
        too_short=values.shape[1] < MIN_SERIES_LENGTH,
        duplicate_chains=find_duplicate_chains(values),
        divergence_count=count_divergences(fit),
        stuck_runs=find_constant_runs(values),
        undefined=undefined,
        high_rhat=high_rhat & ~by_chance,
        low_ess=low_ess & ~by_chance,
        failing_by_chance=by_chance,
    )


def count_divergences(fit: Fit) -> int:
    """Return the number of divergent transitions in `fit`: 0 if its sampler records none."""
    return int(np.count_nonzero(fit.draws.stats.get("diverging", 0)))
