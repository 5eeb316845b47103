"""The tables of a simulation study. Each also has the grid's columns first, and `cell` last."""

from crossbayes.results.table_spec import TableSpec

PERFORMANCE = TableSpec(
    "performance", ("fit", "parameter", "measure", "value", "mcse", "replicates")
)
FAILURES = TableSpec("failures", ("fit", "replicate", "seed", "cause"))
CALIBRATION = TableSpec(
    "calibration",
    ("fit", "quantity", "p_value", "calibrated", "threshold", "replicates", "pattern"),
)


def list_simulation_tables(is_calibration: bool) -> list[TableSpec]:
    return [PERFORMANCE, FAILURES, *([CALIBRATION] if is_calibration else [])]
