"""The check of an engine's log density against the model's reference log density."""
