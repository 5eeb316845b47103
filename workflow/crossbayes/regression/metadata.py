"""Typed views of a regression's stored JSON. An alias is a field's stored key."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter

from crossbayes.regression.options import Censoring


class JsonMetadata:
    """All subclasses share one flat JSON object, and each ignores the keys of the others."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(stored)

    def to_json(self) -> dict[str, Any]:
        return TypeAdapter(type(self)).dump_python(self, mode="json", by_alias=True)


@dataclass(frozen=True)
class DroppedRows:
    cause: str
    row_count: Annotated[int, Field(alias="rows")]
    first_labels: Annotated[list[str], Field(alias="first")]


@dataclass(frozen=True)
class FrameMetadata(JsonMetadata):
    """How a `ModelFrame` was read."""

    censoring: Censoring = field(default_factory=Censoring)
    dropped: list[DroppedRows] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None  # the file's decimal mark
    is_decreasing: Annotated[bool, Field(alias="falls")] = False  # the response's transform
    term_rules: str | None = None  # "R", or None for the term expansion of release 0.1.0
    source: str | None = None  # the data file's name
    predict: str | None = None  # the path of the rows to predict


@dataclass(frozen=True)
class ColumnMetadata(JsonMetadata):
    """The names and factor levels of a `ModelFrame`'s stored arrays."""

    formula: str
    variables: list[str]
    levels: dict[str, list[Any]]


@dataclass(frozen=True)
class PriorMetadata(JsonMetadata):
    """Whether the study set each prior, and the warnings from the pilot fit."""

    is_user_prior: Annotated[list[bool] | None, Field(alias="own_priors")] = None
    conflicts: list[str] = field(default_factory=list)
    unbounded: list[str] = field(default_factory=list)
    lkj_shape: Annotated[float | None, Field(alias="lkj")] = None
    is_user_lkj: Annotated[bool, Field(alias="own_lkj")] = False


@dataclass(frozen=True)
class ModelMetadata(JsonMetadata):
    """The bundled model of a `crossbayes.fit` result, and each parameter's labels and shape."""

    model: str
    parameters: dict[str, tuple[list[str], tuple[int, ...]]]
