"""One replicate: simulate a dataset, fit it as an ordinary study would, and keep a summary."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from crossbayes.config.fit_plan import FitPlan
from crossbayes.diagnostics.convergence import select_decisive_draws
from crossbayes.diagnostics.criteria import check_criteria, count_divergences
from crossbayes.diagnostics.tables.summary import compute_estimates
from crossbayes.diagnostics.tables.undefined_moments import (
    REQUIRED_MOMENTS,
    estimate_orders,
    get_known_orders,
)
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.loader import ModelSpec
from crossbayes.model.parameter_selection import find_listed_names
from crossbayes.model.posterior import Posterior
from crossbayes.model.true_values import label_true_values
from crossbayes.results.fit import Fit
from crossbayes.simulation.fast_rhat_ess import compute_fast_mixing_statistics
from crossbayes.simulation.storage import LOG_LIKELIHOOD, RANKED_DRAWS, Row
from crossbayes.utils.hardware import describe_machine
from crossbayes.utils.seeds import derive_replicate_seed

# One undefined moment makes a measure NaN, and a study may have a million replicates.
REPLICATE_TAIL_ALPHA = 1e-9


@dataclass(frozen=True)
class Experiment:
    """One fit in the cell named `cell`, whose settings are `data`. `seed` is the study's."""

    model: ModelSpec
    plan: FitPlan
    cell: str
    data: dict[str, Any]
    priors: dict[str, Any]
    seed: int

    def run_replicate(self, replicate: int) -> list[Row]:
        """Return a row per parameter, and in calibration one more for the log-likelihood."""
        common = self._build_identity_row(replicate)
        dataset = self.model.data.load(self.data, self.priors, common["seed"])
        start = time.perf_counter()
        fit = run_fit(self.plan, self.model, dataset.data, common["seed"])
        common["seconds"] = time.perf_counter() - start - (fit.record.compile_seconds or 0)
        common["warnings"] = fit.record.warnings
        common["redrawn"] = dataset.metadata.get("redrawn")

        # The posterior of the data as simulated, even if the fit used a shortcut.
        posterior = Posterior.from_model(self.model, dataset.data)
        columns = compute_estimates(fit)
        if fit.is_mcmc:
            columns |= compute_fast_mixing_statistics(fit.draws.values)
            common["converged"] = _is_converged(fit, columns, posterior)
            common["divergences"] = count_divergences(fit)
        truth = label_true_values(dataset.truth, posterior)
        estimates = zip(*(column.tolist() for column in columns.values()), strict=True)
        rows = {
            name: {"truth": truth.get(name), **dict(zip(columns, values, strict=True))}
            for name, values in zip(fit.draws.names, estimates, strict=True)
        }
        known_orders = get_known_orders(posterior)
        orders = known_orders | estimate_orders(fit, columns, known_orders, REPLICATE_TAIL_ALPHA)
        for name, lowest_undefined in orders.items():
            for column, order in REQUIRED_MOMENTS.items():
                if order >= lowest_undefined:
                    rows.get(name, {}).pop(column, None)
        if self.data["simulate"].get("from_prior"):
            excluded = _list_excluded_names(fit, self.plan, posterior)
            for name, ranked in compute_ranks(fit, truth, posterior).items():
                if name not in excluded:
                    rows[name] = rows.get(name, {}) | ranked
        return [{**common, "parameter": name, **row} for name, row in rows.items()]

    def build_failure_rows(self, replicate: int, cause: str) -> list[Row]:
        return [self._build_identity_row(replicate) | {"failure": cause}]

    def _build_identity_row(self, replicate: int) -> Row:
        return {
            "replicate": replicate,
            "seed": derive_replicate_seed(self.seed, self.cell, replicate),
            "processor": describe_machine()["processor"],
        }


def _is_converged(fit: Fit, columns: dict[str, np.ndarray], posterior: Posterior | None) -> bool:
    if posterior is None:
        decisive = select_decisive_draws(fit, [])
        is_decisive = np.isin(fit.draws.names, decisive.draws.names)
        fit, columns = decisive, {key: column[is_decisive] for key, column in columns.items()}
    return check_criteria(fit, columns).converged


def _list_excluded_names(fit: Fit, plan: FitPlan, posterior: Posterior | None) -> list[str]:
    """With a density, `fit.auxiliary` still holds the excluded parameters."""
    if posterior is None or not plan.exclude:
        return []
    return find_listed_names(fit.all_draws.names, plan.exclude, posterior.labels, "exclude")


def compute_ranks(fit: Fit, truth: dict[str, float], posterior: Posterior | None) -> dict[str, Row]:
    """Return each quantity's rank of its true value among RANKED_DRAWS evenly spaced draws."""
    draws = fit.all_draws
    names = posterior.names if posterior else [name for name in draws.names if name in truth]
    total = len(draws.pooled)
    count = min(RANKED_DRAWS, total)
    thinned = draws.select(names).pooled[(2 * np.arange(count) + 1) * total // (2 * count)]
    points = np.vstack([[truth[name] for name in names], thinned])
    quantities = dict(zip(names, points.T, strict=True))
    if posterior:
        quantities[LOG_LIKELIHOOD] = posterior.log_likelihood(points)
    # Break ties at random: otherwise a locally constant likelihood would fail a correct fit.
    rng = np.random.default_rng(fit.record.seed)
    rows = {}
    for name, values in quantities.items():
        true_value, sample = values[0], values[1:]
        rank = (sample < true_value).sum() + rng.integers((sample == true_value).sum() + 1)
        rows[name] = {"rank": int(rank), "ranked_draws": count}
    return rows
