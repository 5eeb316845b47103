"""Write one chapter of the report, with its figures."""

import importlib
from pathlib import Path

from crossbayes.config.figures import FigureOptions
from crossbayes.model.loader import ModelSpec
from crossbayes.pipeline.jobs.lazy_jax import remove_lazy_jax
from crossbayes.report.chapter import write_chapter
from crossbayes.results.layout import Layout
from crossbayes.study.outputs import Outputs


def run_job(
    name: str,
    model: Path,
    fits: list[str],
    reference_name: str | None,
    chapter: str,
    figures: FigureOptions,
) -> None:
    remove_lazy_jax()
    outputs = Outputs(Layout(name), fits, ModelSpec(model), reference_name)
    if chapter == "model":
        write = ModelSpec(model).report.write
    else:
        write = importlib.import_module(f"crossbayes.{chapter}.report.chapter").write
    with write_chapter(outputs.layout.get_chapter_directory(chapter), figures) as content:
        write(content, outputs)
