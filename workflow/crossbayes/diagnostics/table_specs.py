"""The tables of estimates and diagnostics."""

from crossbayes.results.table_spec import TableSpec

ESTIMATE_COLUMNS = ("mean", "sd", "q2.5", "q25", "q50", "q75", "q97.5")
MIXING_COLUMNS = ("mcse_mean", "ess_bulk", "ess_tail", "rhat")

SUMMARY = TableSpec("summary", ("fit", "parameter", *ESTIMATE_COLUMNS, *MIXING_COLUMNS, "truth"))
DIAGNOSTICS = TableSpec("diagnostics", ("fit", "chain", "parameter", "diagnostic", "value", "note"))
CROSS_CORRELATION = TableSpec(
    "cross_correlation", ("fit", "chain", "lag", "parameter", "other", "correlation", "note")
)
CHAPTER_TABLES = (DIAGNOSTICS, CROSS_CORRELATION)
