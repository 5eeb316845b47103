"""The hooks of each Python file in a model directory. A field without a default is required.

`Any` stands for a class of a higher layer, which this one cannot import.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from crossbayes.config.schema import Settings
from crossbayes.utils.errors import UserError, suggest_choice

if TYPE_CHECKING:
    import numpy as np

    from crossbayes.config.sampling import Sampling
    from crossbayes.data.dataset import Data, Dataset
    from crossbayes.model.parameter import Parameter
    from crossbayes.results.table_spec import TableSpec

type Values = dict[str, np.ndarray]


class Symptom(StrEnum):
    """A failure whose hint a model may replace: a key of a variant's `REMEDIES`."""

    DIVERGENCES = "divergences"


@dataclass(frozen=True)
class SettingsHooks:
    Data: type[Settings] = Settings
    Priors: type[Settings] = Settings
    OPTIONS: Mapping[str, Any] = field(default_factory=dict)
    SAMPLING: Mapping[str, int] = field(default_factory=dict)
    UNSUITED: Mapping[str, str] = field(default_factory=dict)
    REMEDIES: Mapping[str | None, dict[str, str]] = field(default_factory=dict)
    DRAWN_FROM_PRIOR: Collection[str] = ()
    TABLES: Sequence[TableSpec] = ()

    def __post_init__(self) -> None:
        for variant, remedies in self.REMEDIES.items():
            for symptom in remedies:
                if symptom not in Symptom:
                    cause = f"REMEDIES[{variant!r}] has the unknown symptom {symptom!r}."
                    hint = suggest_choice(str(symptom), Symptom)
                    raise UserError(cause, hint, file="settings.py")


@dataclass(frozen=True)
class DataHooks:
    load: Callable[[dict[str, Any], dict[str, Any], int], Dataset]


@dataclass(frozen=True)
class DensityHooks:
    parameters: Callable[[Data], dict[str, Parameter]]
    log_prior: Callable[[Values, Data], np.ndarray]
    log_likelihood: Callable[[Values, Data], np.ndarray]
    derive: Callable[[Values, Data], Values] | None = None
    predict: Callable[[Values, Data, np.random.Generator], Values] | None = None
    recover: Callable[[Mapping[str, np.ndarray]], Values] | None = None
    guess: Callable[[Data], tuple[np.ndarray, np.ndarray]] | None = None
    tail_index: Callable[[Data], dict[str, float]] | None = None
    top_level_prior: Callable[[Values, Data], np.ndarray] | None = None


@dataclass(frozen=True)
class PrepareHooks:
    prepare: Callable[[Data, Any], Data] | None = None  # (data, Posterior)


@dataclass(frozen=True)
class ShortcutHooks:
    SHORTCUTS: Mapping[str, Callable[[Data], Data]] = field(default_factory=dict)


@dataclass(frozen=True)
class BugsHooks:
    inputs: Callable[[Data], Data] | None = None
    starts: Callable[[Data, Values, np.random.Generator], Values] | None = None
    OBSERVED: Collection[str] | None = None


@dataclass(frozen=True)
class ReportHooks:
    write: Callable[[Any, Any], None]  # (Chapter, Outputs)


@dataclass(frozen=True)
class RegressHooks:
    build_dataset: Callable[[Any, dict[str, Any]], Dataset]  # (ModelFrame, priors)
    build_predictor: Callable[[Any, Values], Any]  # (ModelFrame, values) -> Predictor


@dataclass(frozen=True)
class PythonModelHooks:
    """The hooks of a PyMC or NumPyro model file."""

    model: Callable[[Data], Any]
    inputs: Callable[[Data], Data] | None = None
    FIXED: Collection[str] | None = None


@dataclass(frozen=True)
class GibbsHooks:
    chain: Callable[[Data, Values, np.random.Generator, Sampling], Values]
    inputs: Callable[[Data], Data] | None = None
