"""Families of t tests, with Bonferroni's correction."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

FAMILYWISE_ALPHA = 0.002  # the probability that a correct fit fails one family of tests
POWER = 0.95
MEAN_PREFERENCE = 1.5  # favours quoting a significant mean, the easiest statistic to interpret


@dataclass(frozen=True)
class Comparison:
    """The result of a family of tests. The first four fields describe the test to quote."""

    parameter: str
    statistic: str
    shift_sd: float
    z: float
    critical_ratio: float  # the largest ratio of |z| to its critical value
    detectable_sd: float  # with probability POWER, in the least precise reported parameter
    test_count: int
    min_shift_sd: float  # a lower confidence bound on the largest shift of a reported location

    @property
    def differs(self) -> bool:
        return self.critical_ratio > 1


type Comparisons = dict[str, Comparison]  # keyed by the fit or reference compared with


def compare_estimates(
    estimates: pd.DataFrame, target: pd.DataFrame, reported: Collection[str], family_count: int = 1
) -> Comparison | None:
    """Compare two tables of `Estimate`. `family_count` such comparisons share FAMILYWISE_ALPHA."""
    a, b = estimates.align(target, join="inner", axis=0)
    is_constant = a.index.get_level_values("statistic") == "constant"
    is_tested = is_constant | a["scale"].notna() | b["scale"].notna()
    a, b = a[is_tested], b[is_tested]
    difference = a["value"] - b["value"]
    unit = b["scale"].fillna(a["scale"]).fillna(b["value"].abs().replace(0, 1))
    unit = unit.mask(a.index.get_level_values("statistic") == "sd", 1)
    a_error = a["lower_error"].where(difference > 0, a["upper_error"])
    b_error = b["upper_error"].where(difference > 0, b["lower_error"])
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.hypot(a_error, b_error)
        welch_df = 1 / ((a_error / error) ** 4 / a["df"] + (b_error / error) ** 4 / b["df"])
    tolerance = a["tolerance"] + b["tolerance"] + (a["rounding_bias"] - b["rounding_bias"]).abs()
    tests = pd.DataFrame({"shift": difference, "error": error, "tolerance": tolerance})
    tests = tests.div(unit, axis=0).assign(df=np.nan_to_num(welch_df, nan=1))
    return evaluate_tests(tests, reported, family_count)


def evaluate_tests(
    tests: pd.DataFrame, reported: Collection[str], family_count: int = 1
) -> Comparison | None:
    """`tests` has `shift`, `error` and `tolerance` in sds, and `df`, by parameter and statistic."""
    if tests.empty:
        return None
    names, statistics = (tests.index.get_level_values(level) for level in (0, 1))
    shift, error, tolerance, df = tests[["shift", "error", "tolerance", "df"]].to_numpy().T
    critical = -stdtrit(df, FAMILYWISE_ALPHA / family_count / len(tests) / 2)
    excess = np.maximum(np.abs(shift) - tolerance, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        z = np.where(excess > 0, np.sign(shift) * excess / error, 0)
    ratio, is_reported = np.abs(z) / critical, names.isin(reported)
    candidates = next(m for m in (is_reported & (ratio > 1), ratio > 1, ratio >= 0) if m.any())
    preference = np.where((statistics == "mean") & (ratio > 1), MEAN_PREFERENCE, 1)
    index = np.where(candidates, ratio * preference, -1).argmax()

    is_location = is_reported & statistics.isin(["mean", "q50", "location"])
    detectable = pd.Series((critical + ndtri(POWER)) * error + tolerance, names)[is_location]
    # A parameter's mean and median must both have moved, so a missed tail does not count.
    min_shifts = pd.Series(excess - critical * error, names)[is_location].groupby(level=0).min()
    return Comparison(
        parameter=names[index],
        statistic=statistics[index],
        shift_sd=float(np.expm1(shift[index]) if statistics[index] == "sd" else shift[index]),
        z=float(z[index]),
        critical_ratio=float(ratio.max()),
        detectable_sd=float(detectable.groupby(level=0).min().max()) if len(detectable) else np.inf,
        test_count=len(tests),
        min_shift_sd=float(min_shifts.max()) if len(min_shifts) else 0.0,
    )
