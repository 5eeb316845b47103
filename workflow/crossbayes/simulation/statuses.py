"""The conclusions of a simulation study. Each value is the text in its tables and report."""

from enum import StrEnum


class SimulationVerdict(StrEnum):
    COVERS = "covers"
    UNDERCOVERS = "undercovers"
    CALIBRATED = "calibrated"
    NOT_CALIBRATED = "not calibrated"
    INCONCLUSIVE = "inconclusive"
    FAILED = "failed"


class Miscalibration(StrEnum):
    TOO_LOW = "too low"
    TOO_HIGH = "too high"
    TOO_NARROW = "too narrow"
    TOO_WIDE = "too wide"
