"""One row of agreement.csv."""

from dataclasses import dataclass
from math import nan

from crossbayes.results.verdict import Verdict


@dataclass
class AgreementRow:
    """Every column but `fit`. docs/verdict.md defines them."""

    verdict: Verdict
    reason: str
    parameter: str | None = None
    statistic: str | None = None
    shift_sd: float = nan
    z: float = nan
    detectable_sd: float = nan
    against: str | None = None
    comparisons: int | None = None
    disagrees_with: str | None = None
    density: str | None = None
    density_detail: str | None = None
    likelihood_draws: int | None = None
    ruled_out: str | None = None
    sd_ratio: float = nan
    pareto_k: float = nan
