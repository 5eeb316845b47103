"""The exact posterior that fits are judged against, and its stored form: JSON."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crossbayes.utils.errors import UserError
from crossbayes.utils.files import read_stored, write_text

FORMAT_VERSION = 1
QUANTILES = {"q2.5": 0.025, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q97.5": 0.975}


def compute_robust_sd(lower_quartile: Any, upper_quartile: Any) -> Any:
    """The sd of a normal with these quartiles: the unit of shifts where no sd exists."""
    return (upper_quartile - lower_quartile) / 1.349


class Marginal(BaseModel):
    """`mean` and `sd` are None where the tails are too heavy for them.

    `grid` runs from about the 0.0001 quantile to the 0.9999 one, and is denser where the mass is.
    """

    mean: float | None = None
    sd: float | None = None
    quantiles: dict[str, float] = {}
    grid: list[float] = []
    density: list[float] = []


class Reference(BaseModel):
    """Without `marginals` there is no exact reference, and `reason` says why in a sentence.

    `error` bounds that of every mean, sd and quantile, in posterior sds. `log_likelihood` has
    only a mean and an sd. `points` counts the evaluations of the density on the finest grid.
    """

    format: int = FORMAT_VERSION
    marginals: dict[str, Marginal] = {}
    reason: str = ""
    log_likelihood: Marginal | None = None
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    error: float | None = None
    points: int = 0

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json())

    @classmethod
    def load(cls, path: Path) -> Reference:
        with read_stored(path):
            stored = json.loads(path.read_bytes())
        if stored.get("format") != FORMAT_VERSION:
            raise UserError(f"{path} has another format version. Delete it and rerun.")
        return cls(**stored)
