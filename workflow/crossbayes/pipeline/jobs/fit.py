"""Run one fit. A failure is stored in place of the draws, so that the report can show it."""

from pathlib import Path

from crossbayes.config.fit_plan import FitPlan
from crossbayes.data.dataset import Dataset
from crossbayes.engines.runner.fit import build_record, run_fit
from crossbayes.model.loader import ModelSpec
from crossbayes.results.fit import Fit
from crossbayes.results.layout import Layout
from crossbayes.utils.child_process import run_isolated
from crossbayes.utils.errors import FitError


def run_job(
    name: str, model: Path, plan: FitPlan, seed: int, timeout: float | None, threads: int
) -> None:
    layout = Layout(name)
    data, target = Dataset.load(layout.dataset).data, layout.get_draws_path(plan.name)
    try:
        run_isolated(
            lambda: run_fit(plan, ModelSpec(model), data, seed, threads, probe=True).save(target),
            timeout,
        )
    except FitError as error:
        print(error)
        record = build_record(plan, seed).model_copy(update={"failure": str(error)})
        Fit(plan.name, record).save(target)
