"""Estimates and their standard errors as the model's data."""

from typing import Any

import numpy as np

from crossbayes.authoring import Dataset, UserError, flatten_priors

MAX_STUDIES = 2_000
FLAT_PRIORS = {"mu_mean": 0.0, "mu_sd": np.inf, "tau_scale": np.inf}


def build_dataset(
    y: np.ndarray, se: np.ndarray, labels: list[str] | None, priors: dict[str, Any], **truth: Any
) -> Dataset:
    if not 2 <= len(y) <= MAX_STUDIES:
        raise UserError(f"The model takes 2 to {MAX_STUDIES:,} studies, not {len(y):,}.")
    if len(y) == 2 and not (priors["mu"] or priors["tau"]):
        raise UserError(
            "With 2 studies and flat priors there is no posterior.",
            "Give tau a prior in the units of the estimates, such as `priors: {tau: {scale: 5}}`.",
        )
    labels = labels or [str(j + 1) for j in range(len(y))]
    data = {"J": len(y), "y": y, "se": se} | FLAT_PRIORS | dict(flatten_priors(priors))
    return Dataset(data, truth, {"labels": labels}, {"study": np.array(labels), "y": y, "se": se})
