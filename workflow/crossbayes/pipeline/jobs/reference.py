"""Compute the exact posterior, or record why there is none."""

from pathlib import Path

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.data.dataset import Dataset
from crossbayes.model.error_context import add_error_context
from crossbayes.model.loader import ModelSpec
from crossbayes.model.posterior import Posterior
from crossbayes.results.layout import Layout


def run_job(name: str, model: Path) -> None:
    layout = Layout(name)
    with add_error_context(model):
        posterior = Posterior.from_model(ModelSpec(model), Dataset.load(layout.dataset).data)
        compute_exact_reference(posterior).save(layout.reference)
