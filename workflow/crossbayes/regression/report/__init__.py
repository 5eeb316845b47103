"""The sections that a censored regression adds to the report."""
