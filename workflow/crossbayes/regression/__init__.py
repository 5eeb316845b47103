"""Censored regression: what the models that take a formula share."""
