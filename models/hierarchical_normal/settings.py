"""The `data` and `priors` blocks of a meta-analysis, and the advice for each variant."""

from typing import Self

from pydantic import Field, model_validator

from crossbayes.authoring import InputFile, Normal, Number, Positive, Settings, require_exactly_one

REMEDIES = {
    "centred": {
        "divergences": "change the coding, since smaller steps cannot enter a funnel: remove "
        "`variant` for the collapsed one, or try `variant: non_centred` with `target_accept: 0.99`"
    },
    "non_centred": {
        "divergences": "remove `variant` for the collapsed coding, which has no funnel (a "
        "`target_accept` of 0.99 is enough only where tau has no long tail)"
    },
}


class Simulate(Settings):
    se: list[Positive] = Field([15, 10, 16, 11, 9, 11, 10, 18], min_length=1)
    """The standard error of each study."""
    mu: Number = 8.0
    """The mean of the true effects."""
    tau: Positive = 6.0
    """Their standard deviation."""


class Data(Settings):
    file: InputFile | None = None
    """A table with one row a study: CSV, TSV, Excel, Stata or Parquet."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several."""
    estimate: str = "y"
    """The column of estimates."""
    se: str = "se"
    """The column of their standard errors (not variances)."""
    label: str | None = None
    """A column that names the studies in the forest plot."""
    simulate: Simulate | None = None
    """Simulate the data from the study's seed."""

    @model_validator(mode="after")
    def validate_source(self) -> Self:
        require_exactly_one(self, "file", "simulate")
        return self


class HalfCauchy(Settings):
    scale: Positive
    """The prior's scale, which is also its median."""


class Priors(Settings):
    mu: Normal | None = None
    """The mean effect. Flat if left out."""
    tau: HalfCauchy | None = None
    """The standard deviation between studies. Flat if left out."""
