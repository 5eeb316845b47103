"""A study's stored results, each read when it is first used."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crossbayes.data.dataset import Dataset
from crossbayes.model.loader import ModelSpec
from crossbayes.model.posterior import Posterior
from crossbayes.model.true_values import label_true_values
from crossbayes.results.fit import Fit
from crossbayes.results.layout import Layout
from crossbayes.results.reference import Reference
from crossbayes.results.table_spec import TableSpec
from crossbayes.results.tables import read_table
from crossbayes.results.verdict import Verdict


@dataclass(frozen=True)
class Outputs:
    """The results under `layout` of the fits `names`. Imported chains have no `model` or data.

    `all_fits` includes failed fits. `posterior` is None without a density.py. `truth` holds the
    true values of simulated data, by parameter label. `reference_name` is the study's `reference`.
    """

    layout: Layout
    names: list[str]
    model: ModelSpec | None = None
    reference_name: str | None = None

    @cached_property
    def all_fits(self) -> list[Fit]:
        return [Fit.load(self.layout.get_draws_path(name)) for name in self.names]

    @property
    def fits(self) -> list[Fit]:
        """The fits that did not fail."""
        return [fit for fit in self.all_fits if not fit.failed]

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.load(self.layout.dataset) if self.model else Dataset({})

    @cached_property
    def posterior(self) -> Posterior | None:
        return Posterior.from_model(self.model, self.dataset.data) if self.model else None

    @cached_property
    def reference(self) -> Reference | None:
        return Reference.load(self.layout.reference) if self.model else None

    @cached_property
    def truth(self) -> dict[str, float]:
        return label_true_values(self.dataset.truth, self.posterior)

    @cached_property
    def best_fit(self) -> Fit | None:
        """The fit to draw conclusions from: the best verdict, then the largest ESS."""
        order = [Verdict.AGREES, Verdict.INCONCLUSIVE, Verdict.APPROXIMATE, Verdict.DIFFERS]
        # The specs of these tables are in a higher layer.
        verdicts = read_table(self.layout.get_table_path("agreement")).set_index("fit")["verdict"]
        efficiency = read_table(self.layout.get_table_path("efficiency")).set_index("fit")
        ess = efficiency["min_ess_bulk"].fillna(0)
        return min(
            self.fits, key=lambda f: (order.index(verdicts[f.name]), -ess[f.name]), default=None
        )

    def read_table(self, spec: TableSpec) -> pd.DataFrame:
        """Read the study's table that `spec` declares."""
        return spec.read_frame(self.layout.tables)
