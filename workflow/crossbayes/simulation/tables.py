"""performance.csv, failures.csv and calibration.csv: the rows that one fit gives in one cell."""

import numpy as np
import pandas as pd

from crossbayes.simulation import performance_measures as measures
from crossbayes.simulation.storage import Row

FAMILYWISE_ALPHA = 0.01  # for one fit, over all of its quantities and cells
ESTIMATE_COLUMNS = ["truth", "mean", "sd", "q2.5", "q97.5"]
Errors = dict[str, pd.Series]


def build_performance_rows(
    frame: pd.DataFrame, reference: Errors | None
) -> tuple[list[Row], Errors]:
    """Return the rows, and each parameter's errors, which are the `reference` of later fits.

    Replicates that did not converge are included: excluding them would select datasets.
    """
    results: dict[tuple[str | None, str], measures.Measure] = {}
    errors = {}
    with_truth = frame[["parameter", "replicate", *ESTIMATE_COLUMNS]].dropna(subset="truth")
    for name, rows in with_truth.groupby("parameter", sort=False):
        columns = (rows[column].to_numpy() for column in ESTIMATE_COLUMNS)
        results |= {(name, k): v for k, v in measures.compute_performance(*columns).items()}
        errors[name] = pd.Series((rows["mean"] - rows["truth"]).to_numpy(), rows["replicate"])
        if reference and name in reference:
            pair = map(np.asarray, errors[name].align(reference[name], join="inner"))
            results[name, "relative_precision"] = measures.compute_relative_precision(*pair)
    runs = frame.drop_duplicates("replicate")
    results[None, "failure"] = measures.estimate_proportion(runs["failure"].notna().to_numpy())
    if (converged := runs["converged"].dropna()).size:
        results[None, "non_convergence"] = measures.estimate_proportion(~converged.to_numpy(bool))
    results[None, "seconds"] = measures.estimate_mean(runs["seconds"].dropna().to_numpy())
    if (redrawn := runs["redrawn"].dropna()).size:
        results[None, "redrawn"] = measures.estimate_mean(redrawn.to_numpy())
    return [{"parameter": p, "measure": m, **v._asdict()} for (p, m), v in results.items()], errors


def build_failure_rows(frame: pd.DataFrame) -> list[Row]:
    failed = frame.loc[frame["failure"].notna(), ["replicate", "seed", "failure"]]
    return failed.rename(columns={"failure": "cause"}).to_dict("records")


def build_calibration_rows(frame: pd.DataFrame, cell_count: int) -> list[Row]:
    from crossbayes.simulation.rank_uniformity import classify_miscalibration, compute_p_value

    quantities = frame.dropna(subset="rank").groupby("parameter", sort=False)
    result = []
    for name, rows in quantities:
        ranks, draws = rows["rank"].to_numpy(int), int(rows["ranked_draws"].iloc[0])
        p_value = compute_p_value(ranks, draws)
        threshold = FAMILYWISE_ALPHA / (cell_count * len(quantities))
        pattern = None if p_value >= threshold else classify_miscalibration(ranks, draws)
        row = {"quantity": name, "p_value": p_value, "calibrated": p_value >= threshold}
        result.append(row | {"threshold": threshold, "replicates": len(ranks), "pattern": pattern})
    return result
