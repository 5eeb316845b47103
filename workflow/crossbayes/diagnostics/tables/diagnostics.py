"""diagnostics.csv: every diagnostic of every MCMC fit, one value per row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crossbayes.diagnostics.between_chains import gelman_rubin, multivariate_psrf
from crossbayes.diagnostics.chain_length import raftery_lewis, run_length, spectral_ess
from crossbayes.diagnostics.convergence import (
    CONVERGENCE_COLUMNS,
    assess_convergence,
    select_statistics,
)
from crossbayes.diagnostics.correlation import autocorrelation, partial_autocorrelation
from crossbayes.diagnostics.duplicate_chains import find_duplicate_chains
from crossbayes.diagnostics.hmc import COUNTED_STATS, REQUIRED_STATS, sampler_checks
from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.diagnostics.stationarity import geweke, heidelberger_welch
from crossbayes.diagnostics.table_specs import DIAGNOSTICS
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit


def build_diagnostics_table(
    fit: Fit, summary: pd.DataFrame, decisive: Fit | None = None
) -> pd.DataFrame:
    """Return the rows of `fit`, given its `summary` rows. `note` explains each missing value.

    `decisive` has the draws that decide convergence, if those are not all.
    """
    draws, convergence = fit.draws, assess_convergence(decisive or fit, summary)
    converged = {"diagnostic": "converged", "value": float(convergence.converged)}
    parts = [
        pd.DataFrame([converged | {"note": convergence.advice}]),
        *_build_duplicate_rows(draws),
        *_build_sampler_rows(draws),
        _build_mixing_rows(draws, summary),
        _to_long_rows(gelman_rubin(draws), {"psrf": "psrf", "upper": "psrf_upper"}),
        _to_long_rows(multivariate_psrf(draws)),
        _to_long_rows(geweke(draws).drop(columns="passed"), prefix="geweke_"),
        _to_long_rows(raftery_lewis(draws), prefix="raftery_"),
        _build_heidelberger_welch_rows(draws),
        *_build_spectral_ess_rows(draws),
        _to_long_rows(run_length(draws), {"draws": "run_length"}),
        _to_long_rows(autocorrelation(draws), prefix="autocorrelation_"),
        _to_long_rows(partial_autocorrelation(draws), prefix="partial_autocorrelation_"),
    ]
    table = pd.concat(parts, ignore_index=True).assign(fit=fit.name)
    return table[list(DIAGNOSTICS.columns)].astype({"chain": "Int64"})


def _to_long_rows(
    table: pd.DataFrame, names: Mapping[str, str] | None = None, prefix: str = ""
) -> pd.DataFrame:
    """Return a row per value in the columns that `names` renames, or else in all columns."""
    names = names or {column: prefix + column for column in table.columns.drop("note")}
    labels = [level for level in table.index.names if level]
    wide = table[[*names, "note"]].rename(columns=names).reset_index(drop=not labels)
    rows = wide.melt([*labels, "note"], var_name="diagnostic").astype({"value": float})
    return rows.assign(note=rows["note"].where(rows["value"].isna(), ""))


def _build_duplicate_rows(draws: Draws) -> list[pd.DataFrame]:
    note = "this chain is identical to the chain with that number"
    return [
        pd.DataFrame([{"chain": chain, "diagnostic": "copy_of", "value": original, "note": note}])
        for chain, original in find_duplicate_chains(draws.values).items()
    ]


def _build_sampler_rows(draws: Draws) -> list[pd.DataFrame]:
    if draws.stats.keys().isdisjoint(REQUIRED_STATS):
        return []
    checks = sampler_checks(draws)
    totals = checks[list(COUNTED_STATS)].sum(skipna=False).to_frame().T
    return [_to_long_rows(totals.assign(note=checks["note"].iloc[0])), _to_long_rows(checks)]


def _build_mixing_rows(draws: Draws, summary: pd.DataFrame) -> pd.DataFrame:
    table = select_statistics(summary)[CONVERGENCE_COLUMNS].reindex(list(draws.names))
    table["ess_per_iteration"] = table["ess_bulk"] / (draws.values[:, :, 0].size * draws.thin)
    notes = RescaledDraws(draws.values).notes
    return _to_long_rows(table.assign(note=np.where(notes == "", "the chains hardly move", notes)))


def _build_heidelberger_welch_rows(draws: Draws) -> pd.DataFrame:
    table = heidelberger_welch(draws)
    # The outcome of an undefined test is NaN, not False.
    for outcome, basis in (("stationary", "p"), ("halfwidth_passed", "halfwidth")):
        table[outcome] = table[outcome].astype(float).where(table[basis].notna())
    return _to_long_rows(table, prefix="heidel_")


def _build_spectral_ess_rows(draws: Draws) -> list[pd.DataFrame]:
    table = spectral_ess(draws)
    by_parameter = table.groupby("parameter", sort=False)
    total = by_parameter[["ess"]].sum(skipna=False).assign(note=by_parameter["note"].max())
    return [_to_long_rows(part, {"ess": "ess_spectral"}) for part in (total, table)]
