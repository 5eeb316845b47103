"""The exact posterior of a small model, by numerical integration."""
