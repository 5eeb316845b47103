"""The parts of the report's diagnostics chapter."""
