"""The tables of a regression's chapter."""

import re

from crossbayes.results.table_spec import TableSpec

INTERVAL = ("mean", "q2.5", "q97.5")

EFFECTS = TableSpec("effects", ("fit", "term", "effect", *INTERVAL))
PREDICTIONS = TableSpec(
    "predictions", ("fit", "row", "scale", *INTERVAL), lambda data: data.get("predict")
)
CHECKS = TableSpec("checks", ("fit", "check", "observed", *INTERVAL, "p_value", "replicates"))
LOO = TableSpec("loo", ("fit", "row", "elpd", "pareto_k", "units"))
SENSITIVITY = TableSpec("sensitivity", ("fit", "parameter", "prior", "likelihood", "diagnosis"))
REGRESSION_TABLES = (EFFECTS, PREDICTIONS, CHECKS, LOO, SENSITIVITY)

# Parsing the formula would slow every start. A false match costs only an empty table.
GROUPS = TableSpec(
    "groups",
    ("fit", "factor", "group", "term", *INTERVAL),
    lambda data: not data.get("formula") or "|" in data["formula"],
)
SMOOTHS = TableSpec(
    "smooths",
    ("fit", "term", "variable", "x", *INTERVAL),
    lambda data: re.search(r"\bs\s*\(", data.get("formula") or ""),
)
VARYING_TERM_TABLES = (GROUPS, SMOOTHS)
