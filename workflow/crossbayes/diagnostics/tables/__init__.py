"""diagnostics.csv and summary.csv."""
