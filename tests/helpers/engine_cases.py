"""Parametrized cases that carry the pytest marker of their engine."""

import pytest

SLOW_TO_COMPILE = ("nimble", "pymc", "numpyro")


def mark_engine(engine, *values):
    """Return the case `(engine, *values)` with the engine's marker, and `slow` where it applies."""
    names = [engine, "slow"] if engine in SLOW_TO_COMPILE else [engine]
    return pytest.param(engine, *values, marks=[getattr(pytest.mark, name) for name in names])


def mark_engines(*engines):
    return [mark_engine(engine) for engine in engines]
