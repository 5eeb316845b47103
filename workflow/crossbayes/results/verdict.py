"""The values of the `verdict` column of agreement.csv."""

from enum import StrEnum


class Verdict(StrEnum):
    """Whether a fit found the model's posterior. docs/verdict.md defines each value."""

    AGREES = "agrees"
    DIFFERS = "differs"
    INCONCLUSIVE = "inconclusive"
    APPROXIMATE = "approximate"
    FAILED = "failed"
