"""The undefined means and sds that the tables leave empty, and the notes on them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from crossbayes.diagnostics.tails import find_lowest_undefined_moment
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from crossbayes.results.reference import Reference, compute_robust_sd
from crossbayes.results.verdict import Verdict
from crossbayes.utils.formatting import format_list, format_truncated_list

# By parameter: the lowest order of moment that is undefined. Infinite if mean and sd both exist.
Orders = dict[str, float]
REQUIRED_MOMENTS = {"mean": 1, "sd": 2, "mcse_mean": 2}
FAMILYWISE_ALPHA = 0.001  # over the parameters of one fit
# Of the sd to IQR / 1.349. It is 1 for a normal, 1.2 for t(5) and 2 for the tail test's null.
MIN_SD_RATIO = 1.4
MAX_LISTED_NAMES = 6
MOMENT_NAMES = {1: "mean or sd", 2: "sd"}
KNOWN_NOTE = "The posterior has no {}"
ESTIMATED_NOTE = "The draws' tails are too heavy to give a posterior {}"


def get_known_orders(posterior: Posterior | None, reference: Reference | None = None) -> Orders:
    """Return what the exact reference, the bounds and `tail_index` establish without any draws."""
    # The reference also omits moments that exist but converge too slowly for its grid.
    marginals = reference.marginals if reference else {}
    orders = {name: math.inf for name, exact in marginals.items() if exact.sd is not None}
    if posterior is not None:
        is_bounded = np.isfinite(posterior.lower) & np.isfinite(posterior.upper)
        orders |= {posterior.names[index]: math.inf for index in np.flatnonzero(is_bounded)}
        for name, tail_index in posterior.get_tail_indices().items():
            orders[name] = 1 if tail_index <= 1 else 2 if tail_index <= 2 else math.inf
    return orders


def estimate_orders(
    fit: Fit, estimates: Mapping[str, np.ndarray], known: Orders, alpha: float
) -> Orders:
    """Return the parameters outside `known` whose draws show an undefined moment.

    `estimates` has the fit's `sd`, `q25` and `q75`, which exclude light tails at no cost.
    """
    robust_sd = compute_robust_sd(estimates["q25"], estimates["q75"])
    names, values = fit.draws.names, fit.draws.values
    # A normal approximation reports a mode and a Hessian sd, which exist whatever its draws' tails.
    has_mode = fit.extras["normal"]["parameter"].values if "normal" in fit.extras else ()
    orders = {
        names[index]: find_lowest_undefined_moment(values[:, :, index], alpha / len(names))
        for index in np.flatnonzero(estimates["sd"] > MIN_SD_RATIO * robust_sd)
        if names[index] not in known and names[index] not in has_mode
    }
    return {name: order for name, order in orders.items() if order < math.inf}


def mark_undefined_moments(
    summary: pd.DataFrame,
    fits: Sequence[Fit],
    known: Orders | None = None,
    agreement: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return `summary` with undefined moments empty, and the reason in a column `note`.

    With `agreement`, a heavy tail in the most reliable fits also applies to the other fits of
    that posterior, whose chains may not have reached the tail.
    """
    known, orders = known or {}, pd.Series(math.inf, summary.index)
    for fit in fits:
        rows = summary[summary["fit"] == fit.name]
        estimates = {column: rows[column].to_numpy() for column in ("sd", "q25", "q75")}
        estimated = estimate_orders(fit, estimates, known, FAMILYWISE_ALPHA)
        orders[rows.index] = [estimated.get(name, math.inf) for name in rows["parameter"]]
    if agreement is not None:
        undisputed = agreement[agreement["disagrees_with"].isna()]
        verdicts = summary["fit"].map(undisputed.set_index("fit")["verdict"])
        best = Verdict.AGREES if (verdicts == Verdict.AGREES).any() else Verdict.INCONCLUSIVE
        source_orders = orders.where(verdicts == best, math.inf)
        shared = source_orders.groupby(summary["parameter"]).transform("min")
        is_comparable = verdicts.notna() & (verdicts != Verdict.DIFFERS)
        orders = orders.mask(is_comparable, np.minimum(orders, shared))
    is_known = summary["parameter"].isin(known)
    orders = orders.mask(is_known, summary["parameter"].map(known)).astype(float)
    notes = [
        (KNOWN_NOTE if is_certain else ESTIMATED_NOTE).format(MOMENT_NAMES[int(order)])
        if order < math.inf
        else None
        for order, is_certain in zip(orders, is_known, strict=True)
    ]
    moments = {key: summary[key].mask(orders <= order) for key, order in REQUIRED_MOMENTS.items()}
    return summary.assign(**moments, note=notes)


def describe_undefined_moments(summary: pd.DataFrame) -> str:
    """Return sentences that explain the empty moments of summary.csv, or "" if it has none."""
    if "note" not in summary or summary["note"].isna().all():
        return ""
    sentences = []
    for note, rows in summary.groupby("note"):
        names, fits = sorted(rows["parameter"].unique()), list(rows["fit"].unique())
        is_partial = len(rows) < summary["parameter"].isin(names).sum()
        listed = format_truncated_list(names, MAX_LISTED_NAMES)
        scope = f" (in {format_list(fits)})" if is_partial else ""
        sentences.append(f"{note} for {listed}{scope}, so those cells are empty.")
    return " ".join([*sentences, "Report quantiles."])
