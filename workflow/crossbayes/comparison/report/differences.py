"""Which parameters the fits disagree on. This orders the report, and decides no verdict."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crossbayes.comparison.verdict.multiple_testing import FAMILYWISE_ALPHA
from crossbayes.diagnostics.tables.summary import EXACT_FIT_NAME
from crossbayes.results.verdict import Verdict


def compute_mean_differences(summary: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each parameter and pair of fits with an MCSE, by descending `z`.

    The mean in `fit` exceeds that in `fit_other` by `shift_sd` posterior sds, and by `z` MCSEs.
    """
    rows = summary[["fit", "parameter", "mean", "sd"]].assign(
        mcse=summary["mcse_mean"].mask(summary["fit"] == EXACT_FIT_NAME, 0),
        fit_index=summary["fit"].factorize()[0],
    )
    pairs = rows.merge(rows, on="parameter", suffixes=("", "_other"))
    difference = pairs["mean"] - pairs["mean_other"]
    pairs["shift_sd"] = difference / (np.hypot(pairs["sd"], pairs["sd_other"]) / np.sqrt(2))
    pairs["z"] = difference / np.hypot(pairs["mcse"], pairs["mcse_other"])
    is_tie = (difference == 0) & (pairs["fit_index"] < pairs["fit_index_other"])
    pairs = pairs[((difference > 0) | is_tie) & np.isfinite(pairs["z"])]
    columns = ["parameter", "fit", "fit_other", "shift_sd", "z"]
    return pairs[columns].sort_values("z", ascending=False, kind="stable")


def find_disagreeing_parameters(summary: pd.DataFrame, agreement: pd.DataFrame) -> list[str]:
    """Return those that `agreement` quotes, then the others whose means differ, by descending z.

    Both tables have a `fit` column. Two fits with the verdict `agrees` contribute nothing.
    """
    flagged = agreement[agreement["verdict"].isin([Verdict.DIFFERS, Verdict.INCONCLUSIVE])]
    # A row quotes its largest z even if that is not significant, as after a density mismatch.
    quoted = flagged.assign(z=flagged["z"].astype(float).abs()).sort_values("z", ascending=False)
    quoted = quoted[quoted["z"] > _compute_critical_z(quoted["comparisons"].to_numpy(float))]
    # The row of a correlation names two parameters, and that of the log-likelihood none.
    names = [name for text in quoted["parameter"] for name in (text, *text.split(" and "))]

    pairs = compute_mean_differences(summary)
    is_flagged = pairs["fit"].isin(flagged["fit"]) | pairs["fit_other"].isin(flagged["fit"])
    names += list(pairs["parameter"][is_flagged & (pairs["z"] > _compute_critical_z(len(pairs)))])
    reported = set(summary["parameter"])
    return [name for name in dict.fromkeys(names) if name in reported]


def _compute_critical_z(test_count: int | np.ndarray) -> np.ndarray:
    return -ndtri(FAMILYWISE_ALPHA / 2 / np.maximum(test_count, 1))
