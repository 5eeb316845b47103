"""The tables that compare a study's fits."""

from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.results.table_spec import TableSpec

AGREEMENT = TableSpec(
    "agreement",
    (
        *("fit", "verdict", "parameter", "statistic", "shift_sd", "z", "density", "reason"),
        *("detectable_sd", "against", "comparisons", "likelihood_draws", "sd_ratio", "pareto_k"),
        *("density_detail", "ruled_out", "disagrees_with"),
    ),
)
EFFICIENCY = TableSpec(
    "efficiency",
    ("fit", "compile_seconds", "sampling_seconds", "min_ess_bulk", "ess_per_second", "rank"),
)
STUDY_TABLES = (SUMMARY, AGREEMENT, EFFICIENCY)
