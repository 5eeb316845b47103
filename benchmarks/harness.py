"""Shared helpers. Each module's `run_benchmark()` returns rows for docs/benchmarks.md."""

import statistics
import time
from dataclasses import dataclass

REPEATS = 3


@dataclass(frozen=True)
class Row:
    """`ratio` is the factor by which `result` beats `baseline`; `target` is its minimum."""

    title: str
    result: str
    baseline: str = ""
    ratio: float | None = None
    target: float | None = None


def load_data(study):
    settings = study.settings
    return study.model.data.load(settings.data, settings.priors, settings.seed).data


def measure_seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure_medians(*measurements, repeats=REPEATS):
    """Return each function's median result. Calls are interleaved to equalize machine load."""
    results = [[measure() for measure in measurements] for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*results, strict=True)]
