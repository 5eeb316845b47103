"""The schemas of a regression's `data` and `priors` blocks."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from crossbayes.config.priors import Gamma, HalfT, Normal
from crossbayes.config.schema import InputFile, Number, Positive, Settings


class Censoring(Settings):
    lower: Number | str | None = Field(None, union_mode="left_to_right")
    """A number or a column. Values at or below it are left-censored."""
    upper: Number | str | None = Field(None, union_mode="left_to_right")
    """A number or a column. Values at or above it are right-censored."""
    censored: str | None = None
    """A column of left, right and none, or one where 1 or TRUE means censored. Or `none`."""
    observed: str | None = None
    """A column where 1 or TRUE means not censored, such as a survival status."""
    side: Literal["left", "right"] | None = None
    """The side on which a 0/1 or TRUE/FALSE column censors."""

    @model_validator(mode="after")
    def validate_indicator(self) -> Self:
        if self.censored and self.observed:
            raise ValueError("give `censored` or `observed`, not both")
        if self.side and not (self.censored or self.observed):
            raise ValueError("`side` describes a column. Name it with `censored` or `observed`")
        if any(isinstance(limit, str) and not limit.strip() for limit in (self.lower, self.upper)):
            raise ValueError("a limit is a number or a column's name, and cannot be empty")
        return self

    @property
    def columns(self) -> list[str]:
        values = (self.lower, self.upper, self.censored, self.observed)
        return [name for name in values if isinstance(name, str)]


class FileData(Censoring):
    file: InputFile | None = None
    """Your data: CSV, TSV, Excel, Stata or Parquet."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several."""
    formula: str | None = None
    """The response and the terms, such as `log(y) ~ x + group`."""
    predict: InputFile | None = None
    """A file of new rows, for which the report gives predictions."""

    @model_validator(mode="after")
    def validate_formula(self) -> Self:
        if self.file and not self.formula:
            raise ValueError("a `file` needs a `formula`, such as y ~ x")
        set_keys = [key for key in FileData.model_fields if getattr(self, key) is not None]
        if set_keys and not self.file:
            raise ValueError(f"`{set_keys[0]}` needs a `file` of data")
        return self


class CoefficientPrior(Normal):
    mean: Number = 0.0
    """The mean of a coefficient's normal prior."""


class PrecisionPrior(Gamma):
    shape: Positive = 1.0
    """The shape of the precision's Gamma prior."""


class LkjPrior(Settings):
    shape: Positive
    """1 is uniform over correlation matrices, and more favours small correlations."""


class RegressionPriors(Settings):
    """The `priors` block of a formula. An omitted prior follows the data's units."""

    has_varying_terms: ClassVar[bool] = False

    beta: CoefficientPrior | None = None
    """Every fixed coefficient, the intercept included."""
    terms: dict[str, CoefficientPrior] = Field(default_factory=dict)
    """Single fixed coefficients of a formula, by their names in the tables."""
    tau: PrecisionPrior | None = None
    """The noise's precision, 1 / sigma². Only for `tobit`."""
    sigma: HalfT | None = None
    """The noise's standard deviation. This and the keys below are only for `multilevel`."""
    sd: HalfT | None = None
    """The standard deviation of every batch of varying coefficients."""
    sds: dict[str, HalfT] = Field(default_factory=dict)
    """Single ones, by their names in the tables, such as `sd(age | patient)`."""
    correlation: LkjPrior | None = None
    """The LKJ prior of each group term's correlations. By default, shape 2."""

    @model_validator(mode="after")
    def reject_inapplicable_keys(self) -> Self:
        if self.has_varying_terms and self.tau:
            raise ValueError("with group terms or smooths, replace `tau` by `sigma: {df, scale}`")
        for key in () if self.has_varying_terms else ("sigma", "sd", "sds", "correlation"):
            if getattr(self, key):
                hint = "Use `tau: {shape, rate}`" if key == "sigma" else "Remove it"
                raise ValueError(f"`{key}` needs group terms or smooths (`multilevel`). {hint}")
        return self
