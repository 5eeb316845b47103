"""Simulated groups with correlated intercepts and slopes, left-censored."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.authoring import Censoring, Dataset, build_model_frame, derive_seed

from .regress import build_dataset


def simulate_dataset(settings: dict[str, Any], priors: dict[str, Any], seed: int) -> Dataset:
    rng, rho = np.random.default_rng(derive_seed(seed, "data")), settings["correlation"]
    beta, sd, sigma = np.array(settings["coefficients"]), settings["sds"], settings["sigma"]
    cholesky = np.diag(sd) @ [[1, 0], [rho, np.sqrt(1 - rho**2)]]
    u = cholesky @ rng.normal(size=(2, settings["groups"]))
    group = np.repeat(np.arange(settings["groups"]), settings["rows_per_group"])
    x = rng.normal(size=len(group))
    intercept, slope = beta[:, None] + u[:, group]
    y = np.maximum(rng.normal(intercept + slope * x, sigma), settings["limit"])

    frame = pd.DataFrame({"y": y, "x": x, "group": group + 1}, pd.RangeIndex(1, len(y) + 1))
    censoring = Censoring(lower=settings["limit"])
    regression = build_model_frame(frame, "y ~ x + (1 + x | group)", censoring)
    truth = {"beta": beta, "sigma": sigma, "sd": sd, "partial": [rho], "u": u.ravel()}
    return replace(build_dataset(regression, priors), truth=truth)
