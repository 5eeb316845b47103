"""The diagnostics chapter's tables, captions and warnings."""

from collections.abc import Sequence

import pandas as pd

from crossbayes.diagnostics.criteria import MAX_RHAT, MIN_ESS
from crossbayes.diagnostics.hmc import MIN_EBFMI
from crossbayes.diagnostics.multiplicity import PARAMETERS_PER_CHANCE_FAILURE
from crossbayes.diagnostics.report.fit_diagnostics import FitDiagnostics
from crossbayes.diagnostics.stationarity import ALPHA, NOT_STATIONARY_NOTE
from crossbayes.report.blocks import Block, Collapsible, Finding, Text, Tone
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import (
    MISSING_TEXT,
    format_list,
    format_number,
    format_truncated_list,
)

MAX_PARAMETERS = 12
MAX_ROWS = 200
MAX_REASONS = 12
MAX_NAMES = 4
EXTREME_GEWEKE_Z = 7  # allows for the heavier tails of z in short or skewed chains
# Beyond this many tests the limit rises, like the maximum of t variates with these df.
MAX_UNADJUSTED_Z_COUNT, Z_TAIL_DF = 500, 10
# By prefix of a name in diagnostics.csv: the diagnostic's label.
DIAGNOSTIC_LABELS = {
    "rhat": "R-hat",
    "ess_": "ESS",
    "psrf": "Gelman–Rubin",
    "mpsrf": "multivariate PSRF",
    "geweke": "Geweke",
    "heidel": "Heidelberger–Welch",
    "raftery": "Raftery–Lewis",
    "autocorrelation": "autocorrelation",
    "ebfmi": "E-BFMI",
    "tree_depth": "tree depth",
    "divergences": "divergences",
}
# By name in diagnostics.csv: the column's header and format spec.
BY_CHAIN = {
    "geweke_z": ("Geweke z", "z.2f"),
    "heidel_p": ("H–W p", ".3f"),
    "heidel_start": ("H–W start", ",.0f"),
    "heidel_halfwidth": ("half-width", ""),
    "raftery_burn_in": ("R–L burn-in", ",.0f"),
    "raftery_total": ("R–L total", ",.0f"),
    "raftery_dependence": ("dependence", ""),
    "run_length": ("AR(1) length", ",.0f"),
}


def build_overview_blocks(fits: Sequence[FitDiagnostics]) -> list[Block]:
    rows = []
    for fit in fits:
        chain_count, draw_count, _ = fit.draws.values.shape
        row = {
            "fit": fit.name,
            "draws": f"{chain_count} × {draw_count:,}",
            "R-hat": _format_value(fit.get_values("rhat").max(), ".3f"),
            "bulk ESS": _format_value(fit.get_values("ess_bulk").min(), ",.0f"),
            "tail ESS": _format_value(fit.get_values("ess_tail").min(), ",.0f"),
            "ESS per iteration": format_number(fit.get_values("ess_per_iteration").min(), 2),
        }
        if len(divergences := fit.get_values("divergences")):
            saturated = fit.get_values("tree_depth_saturated")
            row["divergences"] = _format_value(divergences.item(), ",.0f")
            row["at maximum depth"] = _format_value(saturated.item(), ",.0f")
            row["E-BFMI"] = _format_value(fit.get_values("ebfmi", by_chain=True).min(), ".2f")
        rows.append(row)
    caption = (
        f"Each fit's worst values. It has converged if R-hat is at most {MAX_RHAT} and both ESS "
        f"are at least {MIN_ESS} for every parameter (allowing for chance among "
        f"{PARAMETERS_PER_CHANCE_FAILURE} or more), no transition diverged and no chain is stuck."
    )
    warnings = [finding for fit in fits for finding in _build_warnings(fit)]
    return [build_table_block(pd.DataFrame(rows), caption), *warnings]


def _build_warnings(fit: FitDiagnostics) -> list[Finding]:
    lines = []
    if (ebfmi := fit.get_values("ebfmi", by_chain=True).min()) < MIN_EBFMI:
        lines.append(
            f"E-BFMI is {ebfmi:.2f}, below {MIN_EBFMI}: the sampler may miss the tails. "
            "Reparameterising the model often helps."
        )
    z = fit.get_values("geweke_z", by_chain=True)
    z_limit = EXTREME_GEWEKE_Z * max(1, len(z) / MAX_UNADJUSTED_Z_COUNT) ** (1 / Z_TAIL_DF)
    if fit.converged and z.abs().max() > z_limit:
        lines.append(
            f"Geweke's z reaches {z.abs().max():.1f} for {z.abs().idxmax()}, far beyond chance: "
            "a chain starts at another level than it ends. Discard a longer burn-in."
        )
    if saturated := fit.get_values("tree_depth_saturated").sum():
        lines.append(f"{saturated:,.0f} transitions met the maximum tree depth, which costs speed.")
    return [Finding(label=fit.name, text=line, tone=Tone.CAUTION) for line in lines]


def build_coda_block(fits: Sequence[FitDiagnostics]) -> Collapsible:
    limit = max(1, min(MAX_PARAMETERS, MAX_ROWS // (2 * len(fits))))
    table = pd.concat([_summarise_across_chains(fit, limit) for fit in fits])
    caption = (
        "Passes count chains. The Raftery–Lewis (R–L) total and dependence factor are those of "
        "the worst chain, and the lag-1 autocorrelation is the mean over chains."
    )
    if any(len(fit.draws.names) > limit for fit in fits):
        caption += f" Shown are each fit's {limit} worst parameters; diagnostics.csv has all."
    blocks: list[Block] = [Text(text=_describe_expected_failures(fits))]
    blocks.append(build_table_block(table, caption))
    mpsrf = pd.Series({fit.name: fit.get_values("mpsrf").item() for fit in fits}).dropna()
    if factors := format_list(f"{value:.3f} for {name}" for name, value in mpsrf.items()):
        blocks.append(Text(text=f"Multivariate PSRF: {factors}."))
    blocks += [*_build_undefined_blocks(fits), _build_per_chain_block(fits, limit)]
    return Collapsible(title="CODA diagnostics", blocks=blocks)


def _summarise_across_chains(fit: FitDiagnostics, parameter_count: int) -> pd.DataFrame:
    names = fit.select_worst_parameters(parameter_count)

    def group_chains(diagnostic: str) -> pd.api.typing.SeriesGroupBy:
        return fit.get_values(diagnostic, by_chain=True).loc[names].groupby("parameter")

    def format_column(values: pd.Series, spec: str) -> pd.Series:
        return values.loc[names].map(_format_value, spec=spec)

    columns = {
        "PSRF": format_column(fit.get_values("psrf"), ".3f"),
        "upper limit": format_column(fit.get_values("psrf_upper"), ".3f"),
        "spectral ESS": format_column(fit.get_values("ess_spectral"), ",.0f"),
        "Geweke passes": group_chains("geweke_p").agg(_format_pass_count),
        "stationary": group_chains("heidel_stationary").agg(_format_pass_count),
        "half-width passes": group_chains("heidel_halfwidth_passed").agg(_format_pass_count),
        "R–L total": format_column(group_chains("raftery_total").max(skipna=False), ",.0f"),
        "dependence": group_chains("raftery_dependence").max(skipna=False),
        "lag-1 ACF": format_column(group_chains("autocorrelation_lag_1").mean(), "z.2f"),
    }
    frame = pd.DataFrame(columns).loc[names].reset_index()
    frame.insert(0, "fit", fit.name)
    return frame


def _describe_expected_failures(fits: Sequence[FitDiagnostics]) -> str:
    p = pd.concat([fit.get_values("geweke_p", by_chain=True) for fit in fits]).dropna()
    line = "These tests do not decide convergence, since about one in twenty fails by chance."
    if len(p):
        line += (
            f" Here {(p <= ALPHA).sum():,} of {len(p):,} Geweke tests fail, "
            f"where chance gives about {ALPHA * len(p):,.0f}."
        )
    return f"{line} The half-width test is relative to the mean, so a mean near 0 fails it."


def _build_undefined_blocks(fits: Sequence[FitDiagnostics]) -> list[Block]:
    rows = pd.concat([fit.rows for fit in fits])
    rows = rows[rows["value"].isna() & (rows["note"] != NOT_STATIONARY_NOTE)]
    prefixes = rows["diagnostic"].str.extract(f"^({'|'.join(DIAGNOSTIC_LABELS)})")[0]
    rows = rows.assign(label=prefixes.map(DIAGNOSTIC_LABELS).to_numpy()).dropna(subset="label")
    reasons = [
        {
            "diagnostic": format_list(group["label"].unique()),
            "fit": format_truncated_list(group["fit"].unique(), MAX_NAMES),
            "parameter": format_truncated_list(group["parameter"].dropna().unique(), MAX_NAMES),
            "reason": note,
        }
        for note, group in rows.groupby("note", sort=False)
    ]
    if not reasons:
        return []
    caption = "What is undefined, and why. An undefined test has not passed."
    return [build_table_block(pd.DataFrame(reasons[:MAX_REASONS]), caption)]


def _build_per_chain_block(fits: Sequence[FitDiagnostics], parameter_count: int) -> Collapsible:
    chain_count = sum(len(fit.draws.values) for fit in fits)
    parameter_count, parts = max(1, min(parameter_count, MAX_ROWS // chain_count)), []
    for fit in fits:
        names = fit.select_worst_parameters(parameter_count)
        rows = fit.rows[fit.rows["parameter"].isin(names) & fit.rows["diagnostic"].isin(BY_CHAIN)]
        rows = rows.astype({"chain": int})
        wide = rows.pivot(index=["fit", "parameter", "chain"], columns="diagnostic", values="value")
        parts.append(wide.reindex(names, level="parameter"))
    values, frame = pd.concat(parts).head(MAX_ROWS), pd.DataFrame()
    for name, (header, spec) in BY_CHAIN.items():
        frame[header] = values[name].map(_format_value, spec=spec)
    caption = (
        "H–W is Heidelberger–Welch. R–L is Raftery–Lewis, for the 2.5% quantile to within 0.005 "
        "with probability 0.95. The AR(1) length gives the mean a standard error of 5% of the sd."
    )
    table = build_table_block(frame.reset_index(), caption)
    return Collapsible(title="Chain by chain", blocks=[table])


def _format_pass_count(outcomes: pd.Series) -> str:
    """Count the passes among `outcomes`: p-values, or 1 for a pass and 0 for a failure."""
    return f"{(outcomes > ALPHA).sum()} of {len(outcomes)}" if outcomes.count() else MISSING_TEXT


def _format_value(value: float, spec: str) -> str:
    return format(value, spec) if spec and abs(value) < 1e9 else format_number(value)
