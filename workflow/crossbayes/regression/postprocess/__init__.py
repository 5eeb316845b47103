"""Quantities computed from posterior draws: effects, predictions, checks and LOO."""
