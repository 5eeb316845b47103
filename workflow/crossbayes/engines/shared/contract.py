"""The interface between the runner and an engine."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from crossbayes.config.sampling import Sampling
from crossbayes.config.schema import Count, Probability, Settings
from crossbayes.model.loader import ModelSpec

if TYPE_CHECKING:
    import numpy as np

    from crossbayes.engines.shared.log_density import EngineLogDensity
    from crossbayes.model.posterior import Posterior

_get_version = cache(version)  # reading a package's metadata takes longer than a small fit


@dataclass(frozen=True)
class Task:
    """The input of an engine: one model file and one dataset."""

    model: ModelSpec
    file: Path  # the implementation to run
    data: dict[str, Any]  # the numeric entries of the dataset and of the model's `prepare`
    posterior: Posterior | None  # None without a reference log density
    sampling: Sampling
    seeds: list[int]  # one per chain
    options: Any  # an instance of `Engine.options`
    threads: int = 1  # the maximum number of concurrent chains
    parameters: tuple[str, ...] = ()  # those of the file that the study's `parameters` need
    counted: tuple[str, ...] = ()  # data such as `N` that are row counts, not observations
    # The runner applies `rename` and `derive`. An engine must return their `mapping_inputs`.
    rename: Mapping[str, str] = field(default_factory=dict)
    mapping_inputs: tuple[str, ...] = ()

    def start(self, seed: int) -> dict[str, np.ndarray]:
        """Return the dispersed start of the chain with `seed`; empty if `posterior` is None."""
        if self.posterior is None:
            return {}
        values = self.posterior.unflatten(self.posterior.draw_initial_point(seed)[None])
        return {name: value[0] for name, value in values.items()}


@dataclass(frozen=True)
class Run:
    """The output of an engine."""

    variables: Mapping[str, np.ndarray]  # (chain, draw, ...) arrays, by the model file's names
    stats: Mapping[str, np.ndarray] = field(default_factory=dict)  # as `Draws.stats`
    compile_seconds: float | None = None
    sampling_seconds: float | None = None  # summed over chains
    # The (mode, scale) of a normal approximation, whose covariance is scale @ scale.T.
    normal: tuple[np.ndarray, np.ndarray] | None = None
    numbering: tuple[int, int] | None = None  # (first iteration, thin), if not from `sampling`
    # Called only for the density check.
    open_log_density: Callable[[], AbstractContextManager[EngineLogDensity]] | None = None
    warnings: Sequence[str] = ()  # verbatim; `run_fit` adds Python's, groups and redacts them
    settings: Mapping[str, Any] = field(default_factory=dict)  # overrides `Record.settings`
    sampled_names: Sequence[str] | None = None  # the file's free variables; None if unknown


@dataclass(frozen=True)
class Engine:
    """The declaration that an engine's module assigns to `ENGINE`."""

    sample: Callable[[Task], Run]  # should reuse one compilation for all datasets of a process
    model_file: str | None  # the default name of the implementation in a model directory
    language: str = "python"  # the Pygments name of its language
    kind: Literal["mcmc", "approximation"] = "mcmc"
    options: type[Settings] = Settings  # the schema of a fit's engine options
    hooks: tuple[str, ...] = ()  # the stems of other model files that it reads; an edit refits
    start_seconds: int = 1  # approximate start-up time on an empty cache; the slowest run first
    samples: bool = True  # False if the draws do not depend on the study's settings or seed
    # Both run whenever the Snakefile is read, so they import nothing heavy and start no program.
    missing: Callable[[], str | None] = lambda: None  # what is not installed, and the remedy
    versions: Callable[[], dict[str, str]] = dict


class NutsOptions(Settings):
    target_accept: Probability = 0.8
    """The acceptance rate that step-size tuning aims for. Raise it against divergences.

    The `normal` and `multilevel` models use 0.95 unless it is set.
    """
    max_tree_depth: Count = Field(10, le=20)
    """A trajectory has at most 2 to this power steps."""


def describe_missing_packages(extra: str, *packages: str) -> str | None:
    """Name the uninstalled `packages`, if any, and the `extra` of crossbayes that has them."""
    if not (missing := [name for name in packages if find_spec(name) is None]):
        return None
    return (
        f"it needs {' and '.join(missing)}. Run `pip install {' '.join(missing)}`, "
        f"or install crossbayes with its [{extra}] extra"
    )


def get_package_versions(*packages: str) -> dict[str, str]:
    """Return the installed version of each distribution in `packages`, without importing it."""
    return {name: _get_version(name) for name in packages}


@dataclass
class Stopwatch:
    """Accumulates in `seconds` the wall time spent inside its `measure_time` blocks."""

    seconds: float = 0.0

    @contextmanager
    def measure_time(self) -> Iterator[None]:
        start_time = time.perf_counter()
        try:
            yield
        finally:
            self.seconds += time.perf_counter() - start_time
