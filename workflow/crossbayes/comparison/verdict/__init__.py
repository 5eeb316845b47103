"""The tests of each fit against the model's posterior, and the resulting verdict."""
