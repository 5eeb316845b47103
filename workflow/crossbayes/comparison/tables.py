"""The summary, agreement and efficiency tables of a study."""

from collections.abc import Mapping

import pandas as pd

from crossbayes.comparison.quadrature.missed_mode import validate_reference
from crossbayes.comparison.table_specs import AGREEMENT, EFFICIENCY
from crossbayes.comparison.verdict.agreement import build_agreement_table
from crossbayes.diagnostics.convergence import select_decisive_draws
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.summary import tabulate_estimates
from crossbayes.diagnostics.tables.undefined_moments import get_known_orders, mark_undefined_moments
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from crossbayes.results.reference import Reference
from crossbayes.results.verdict import Verdict


def build_study_tables(
    fits: list[Fit],
    posterior: Posterior | None,
    reference: Reference,
    truth: Mapping[str, float],
    reference_name: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Return each table by its `TableSpec.name`. `fits` includes those that failed."""
    completed = [fit for fit in fits if not fit.failed]
    reference = validate_reference(reference, completed, posterior)
    summary = tabulate_estimates(completed, reference, truth)
    agreement = build_agreement_table(fits, summary, posterior, reference, reference_name)
    decisive = summary if posterior else _select_decisive_rows(summary, completed)
    known_orders = get_known_orders(posterior, reference)
    return {
        SUMMARY.name: mark_undefined_moments(summary, completed, known_orders, agreement),
        AGREEMENT.name: agreement,
        EFFICIENCY.name: build_efficiency_table(fits, decisive, agreement),
    }


def _select_decisive_rows(summary: pd.DataFrame, fits: list[Fit]) -> pd.DataFrame:
    """Return the rows of `summary` for the quantities that decide each fit's convergence."""
    keys = [(f.name, name) for f in fits for name in select_decisive_draws(f, fits).draws.names]
    return (
        summary[pd.MultiIndex.from_frame(summary[["fit", "parameter"]]).isin(keys)]
        if keys
        else summary
    )


def build_efficiency_table(
    fits: list[Fit], summary: pd.DataFrame, agreement: pd.DataFrame
) -> pd.DataFrame:
    """Return one row for each of `fits`. Only those with the verdict `agrees` are ranked."""
    table = pd.DataFrame(
        [(fit.record.compile_seconds, fit.record.sampling_seconds) for fit in fits],
        index=pd.Index([fit.name for fit in fits], name="fit"),
        columns=["compile_seconds", "sampling_seconds"],
        dtype=float,
    )
    table["min_ess_bulk"] = summary.groupby("fit")["ess_bulk"].min(skipna=False)
    table["ess_per_second"] = table["min_ess_bulk"] / table["sampling_seconds"]
    agrees = agreement.set_index("fit")["verdict"] == Verdict.AGREES
    ranks = table["ess_per_second"].where(agrees).rank(ascending=False, method="min")
    return table.assign(rank=ranks.astype("Int64")).reset_index()
