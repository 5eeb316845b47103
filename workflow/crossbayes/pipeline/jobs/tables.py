"""Summarise and judge the fits."""

from pathlib import Path

from crossbayes.comparison.table_specs import STUDY_TABLES
from crossbayes.comparison.tables import build_study_tables
from crossbayes.model.error_context import add_error_context
from crossbayes.model.loader import ModelSpec
from crossbayes.pipeline.jobs.lazy_jax import remove_lazy_jax
from crossbayes.results.layout import Layout
from crossbayes.study.outputs import Outputs


def run_job(name: str, model: Path, fits: list[str], reference_name: str | None) -> None:
    remove_lazy_jax()
    outputs = Outputs(Layout(name), fits, ModelSpec(model), reference_name)
    reference = outputs.reference
    assert reference is not None  # a study with a model always stores one
    with add_error_context(model):
        tables = build_study_tables(
            outputs.all_fits, outputs.posterior, reference, outputs.truth, reference_name
        )
    for spec in STUDY_TABLES:
        spec.write_frame(tables[spec.name], outputs.layout.tables)
