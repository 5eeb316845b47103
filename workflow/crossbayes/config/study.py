"""The study file as a whole. Models check `data` and `priors`, and engines their own options."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, model_validator

from crossbayes.config.figures import FigureOptions
from crossbayes.config.sampling import Sampling
from crossbayes.config.schema import Count, Integer, Name, Positive, Probability, Settings

MAX_SEED = 2**31 - 1  # R's largest integer


class FitSpec(Settings):
    """An engine with its options, under a name. Any other key is an option of the engine."""

    model_config = ConfigDict(extra="allow")

    name: Name
    """Names the fit in tables, figures and directories. By default, the engine's name."""
    engine: str
    """The engine that makes the draws."""
    model_file: str | None = None
    """Your own implementation of the model, in the engine's language."""
    variant: Name | None = None
    """One of the model's other implementations, such as `centred`."""
    sampling: dict[str, Any] = Field(default_factory=dict)
    """Sampling settings that differ from the study's."""
    timeout: Positive | None = None
    """Seconds after which the fit is stopped, and shown as failed."""
    shortcut: str | None = None
    """One of the model's common shortcuts, such as `drop_censored`, applied to this fit's data."""
    rename: dict[str, str] = Field(default_factory=dict)
    """The study's name for a variable or element that this fit calls something else."""
    derive: dict[str, str] = Field(default_factory=dict)
    """Further variables, each an expression such as `1 / sqrt(tau)`. It follows `rename`."""

    @model_validator(mode="before")
    @classmethod
    def expand_short_forms(cls, spec: Any) -> Any:
        if isinstance(spec, str):
            return {"name": spec, "engine": spec}
        if isinstance(spec, dict) and "engine" in spec:
            return {"name": spec["engine"], **spec}
        return spec

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Resources(Settings):
    threads: Count = 1
    """Chains of one fit that may run at once. Draws do not depend on it."""
    memory_mb: Count = 3_000
    """Memory that a job asks a cluster for. Each retry asks for more."""
    minutes: Count = 60
    """Time that a job asks a cluster for."""


class TargetMcse(Settings):
    bias: Positive = 0.01
    """The target Monte Carlo standard error of a bias, in the parameter's units."""
    coverage: Probability = 0.01
    """The target Monte Carlo standard error of a coverage."""


class Rerun(Settings):
    """Any other key is one of the grid's, with its value in that replicate."""

    model_config = ConfigDict(extra="allow")

    replicate: Count
    """The replicate's number, from 1."""


class Study(Settings):
    format: Literal[1] = 1
    """The version of the study file's format."""
    name: Name
    """Names the directories under results/ and reports/. By default, the study file's stem."""
    model: str = "tobit"
    """A bundled model's name, or the path of a model directory."""
    seed: Integer = Field(20, ge=-MAX_SEED, le=MAX_SEED)
    """Seeds the simulated data, as R's `set.seed` would, and every fit."""
    data: dict[str, Any] = Field(default_factory=dict)
    """Where the data come from. The model says which keys it takes."""
    priors: dict[str, Any] = Field(default_factory=dict)
    """The priors' named parameters. The model says which keys it takes."""
    parameters: list[str] = Field(default_factory=list)
    """The quantities to report and compare. By default, all that the model has."""
    exclude: list[str] = Field(default_factory=list)
    """Variables or elements that are neither reported nor judged."""
    sampling: Sampling = Sampling()
    """Length and number of chains."""
    fits: list[FitSpec] = Field(min_length=1)
    """The fits to compare. `stan` is short for `{name: stan, engine: stan}`."""
    reference: Name | None = None
    """The fit that the others are judged against, for a model without a `density.py`."""
    replicates: Count | None = None
    """Makes this a simulation study, with this many datasets in each cell of the grid."""
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """Keys of `data.simulate`, each with a list of values. Every combination is a cell."""
    calibration: bool = False
    """Draw each replicate's truth from the prior, and test whether each fit is calibrated."""
    wanted_mcse: TargetMcse = TargetMcse()
    """The precision for which the report says how many replicates are needed."""
    batch_size: Count | None = None
    """Replicates in one job. By default from 200 to 1,000, by the study's size."""
    rerun: Rerun | None = None
    """Run one replicate alone as an ordinary study, as in `{replicate: 17, n: 50}`."""
    require_agreement: bool = False
    """Exit non-zero, once the report is written, unless every MCMC fit agrees."""
    skip_missing_engines: bool = False
    """Leave out fits whose engine is not installed, and say so, instead of stopping."""
    figures: FigureOptions = FigureOptions()
    """How figures are saved."""
    resources: Resources = Resources()
    """What each job may use."""
