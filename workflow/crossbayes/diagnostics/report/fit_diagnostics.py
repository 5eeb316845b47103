"""Queries on one fit's rows of diagnostics.csv."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crossbayes.diagnostics.convergence import CONVERGENCE_COLUMNS, compute_severity
from crossbayes.diagnostics.series import CONSTANT_NOTE, NOT_FINITE_NOTE
from crossbayes.results.draws import Draws


@dataclass
class FitDiagnostics:
    name: str
    draws: Draws
    rows: pd.DataFrame

    def get_values(self, diagnostic: str, by_chain: bool = False) -> pd.Series:
        """Return the across-chain values by parameter, or with `by_chain` those of each chain."""
        rows = self.rows[self.rows["diagnostic"] == diagnostic]
        return rows[rows["chain"].notna() == by_chain].set_index("parameter")["value"]

    @property
    def converged(self) -> bool:
        return bool(self.get_values("converged").item())

    @property
    def advice(self) -> str:
        return self.rows.loc[self.rows["diagnostic"] == "converged", "note"].item()

    @property
    def has_finite_ebfmi(self) -> bool:
        ebfmi = self.get_values("ebfmi", by_chain=True)
        return bool(len(ebfmi) and np.isfinite(ebfmi).all())

    @cached_property
    def severity(self) -> pd.Series:
        """Descending scores by parameter; 0 for a constant or non-finite one."""
        statistics = pd.DataFrame({name: self.get_values(name) for name in CONVERGENCE_COLUMNS})
        scores = compute_severity(statistics.reset_index())
        rhat = self.rows[self.rows["diagnostic"] == "rhat"]
        invalid = rhat.loc[rhat["note"].isin([CONSTANT_NOTE, NOT_FINITE_NOTE]), "parameter"]
        scores = scores.mask(scores.index.isin(invalid), 0)
        return scores.sort_values(ascending=False, kind="stable")

    def select_worst_parameters(self, count: int) -> list[str]:
        """Return the `count` parameters of highest severity, in the order of `draws.names`."""
        selected = set(self.severity.index[:count])
        return [name for name in self.draws.names if name in selected]

    def select_worst_draws(self, count: int) -> Draws:
        return self.draws.select(self.select_worst_parameters(count))
