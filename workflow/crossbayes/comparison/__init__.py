"""The comparison of a study's fits: exact posterior, verdicts and efficiency."""
