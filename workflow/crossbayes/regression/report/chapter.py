"""The chapter of a model that takes a formula."""

from pathlib import Path

import numpy as np
import pandas as pd

from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.data.dataset import Dataset
from crossbayes.regression.censoring.response_bounds import Bounds
from crossbayes.regression.formula.parser import parse_formula
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.report.data_summary import build_data_blocks
from crossbayes.regression.report.effects import add_effects, add_predictions
from crossbayes.regression.report.model_checks import add_checks, report_sensitivity
from crossbayes.regression.report.priors import build_prior_table, list_prior_findings
from crossbayes.regression.report.varying_terms import add_varying_terms
from crossbayes.report.blocks import Finding, SectionOrder, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.results.verdict import Verdict
from crossbayes.study.outputs import Outputs


def write_regression_chapter(
    chapter: Chapter, outputs: Outputs, model_priors: dict[str, str], caption: str
) -> None:
    """Add the sections on the data, varying terms, effects, predictions, checks and priors.

    Args:
        chapter: The chapter to add to.
        outputs: The results of a model whose regress.py defines `build_predictor`.
        model_priors: The text of each prior other than the coefficients', by parameter.
        caption: How the default priors are set. It is shown if the study uses one.
    """
    regression, findings = _load_model_frame(outputs.dataset), list_prior_findings(outputs.dataset)
    prior_blocks = [build_prior_table(outputs.dataset, model_priors, caption)]
    if regression.metadata.source:
        chapter.add_section("What was read", SectionOrder.DATA_READ, build_data_blocks(regression))
    best, posterior, model = outputs.best_fit, outputs.posterior, outputs.model
    if best is not None and posterior is not None and model is not None:
        points = {fit.name: posterior.extract_points(fit.all_draws) for fit in outputs.fits}
        predictors = {
            name: model.regress.build_predictor(regression, posterior.unflatten(fit_points))
            for name, fit_points in points.items()
        }
        analysis = Analysis(regression, predictors, best.name, best.record.seed or 0)
        if regression.formula.varying_terms:
            add_varying_terms(chapter, analysis, posterior, points[best.name])
        verdict = outputs.read_table(AGREEMENT).set_index("fit")["verdict"][best.name]
        if verdict != Verdict.AGREES:
            text = (
                f"No fit has the verdict 'agrees'. The effects and checks below come from "
                f"{best.name}, and are no more certain than its verdict."
            )
            caution = Finding(label=verdict, text=text, tone=Tone.CAUTION)
            chapter.add_section("Effects", SectionOrder.MODEL_RESULTS, [caution])
        add_effects(chapter, analysis)
        if regression.metadata.predict:
            add_predictions(chapter, analysis, Path(regression.metadata.predict))
        misfit = add_checks(chapter, analysis)
        sensitivity, table = report_sensitivity(chapter, analysis, posterior, points[best.name])
        prior_blocks += [sensitivity, table]
        findings += [finding for finding in (misfit, sensitivity) if finding.tone != Tone.GOOD]
    chapter.add_section("Findings", SectionOrder.FINDINGS, [*findings])
    chapter.add_section("Priors", SectionOrder.MODEL_RESULTS, prior_blocks)


def _load_model_frame(dataset: Dataset) -> ModelFrame:
    """Simulated data have no formula, so the columns of `X` after the intercept get one."""
    data = dataset.data
    if "formula" in data:
        return ModelFrame.from_stored(dataset.columns, dataset.metadata)
    names = ["x"] if data["k"] == 2 else [f"x{j}" for j in range(1, data["k"])]
    unknown_limits = np.full(data["n"], np.nan)
    return ModelFrame(
        parse_formula(f"y ~ {' + '.join(names or '1')}"),
        dict(zip(names, data["X"].T[1:], strict=True)),
        Bounds(data["lower"], data["upper"], unknown_limits, unknown_limits),
        pd.RangeIndex(1, data["n"] + 1),
    )
