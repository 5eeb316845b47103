"""The `data` and `priors` blocks of a model that declares none: a file, and any named numbers."""

import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from crossbayes.config.schema import InputFile, Settings


def _parse_numbers(value: Any) -> Any:
    """Return `value` with numeric text converted. Raises `ValueError` for any other scalar."""
    if isinstance(value, dict):
        return {str(key): _parse_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_parse_numbers(item) for item in value]
    try:
        number = float(value)
    except TypeError, ValueError, OverflowError:
        number = math.nan
    if not math.isfinite(number) or isinstance(value, bool):
        raise ValueError(f"model files take finite numbers, and lists of them, not {value!r}")
    return int(value) if str(value).lstrip("+-").isdigit() else number


Numbers = Annotated[Any, AfterValidator(_parse_numbers)]


class Data(Settings):
    file: InputFile | None = None
    """A table (CSV, TSV, Excel, Stata or Parquet), or named numbers and arrays as JSON."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several."""
    columns: list[str] | None = Field(None, min_length=1)
    """The table's columns to read. By default, all."""
    values: dict[str, Numbers] = Field(default_factory=dict)
    """Further numbers and arrays, by name."""

    @model_validator(mode="after")
    def validate_table_options(self) -> Self:
        is_table = self.file and not self.file.lower().endswith(".json")
        if (self.sheet or self.columns) and not is_table:
            raise ValueError("`sheet` and `columns` need a `file` that holds a table")
        return self


class Priors(Settings):
    """Any names. Model files get `mu: {sd: 10}` as `mu_sd`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Numbers] = Field(init=False)
