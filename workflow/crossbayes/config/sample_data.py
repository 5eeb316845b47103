"""The `data` block of a model that takes one sample of numbers."""

from typing import Self

from pydantic import Field, model_validator

from crossbayes.config.schema import InputFile, Number, Settings


class SampleData(Settings):
    """A subclass adds the `simulate` field."""

    values: list[Number] | None = Field(None, min_length=2)
    """The observations."""
    file: InputFile | None = None
    """A table that holds them: CSV, TSV, Excel, Stata or Parquet."""
    column: str | None = None
    """Their column, if the table has several."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several."""

    @model_validator(mode="after")
    def validate_source(self) -> Self:
        require_exactly_one(self, "values", "file", "simulate")
        if (self.column or self.sheet) and not self.file:
            raise ValueError("`column` and `sheet` need a `file`")
        return self


def require_exactly_one(block: Settings, *keys: str) -> None:
    """In a validator, raise `ValueError` unless exactly one of `keys` is set in `block`."""
    if sum(getattr(block, key) is not None for key in keys) != 1:
        raise ValueError(f"give exactly one of {', '.join(f'`{key}`' for key in keys)}")
