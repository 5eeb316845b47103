"""The sections that test the model: replicates, residuals, LOO and prior sensitivity."""

import numpy as np
import pandas as pd

from crossbayes.model.posterior import Posterior
from crossbayes.regression.figures.posterior import MAX_POINTS, plot_checks
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.heteroscedasticity import (
    FITTED_MEAN_CHECK,
    PREDICTOR_CHECK_PREFIX,
)
from crossbayes.regression.postprocess.loo import compute_loo
from crossbayes.regression.postprocess.predictive_checks import MAX_RESIDUAL_ROWS, RESIDUAL_CHECKS
from crossbayes.regression.postprocess.prior_sensitivity import compute_prior_sensitivity
from crossbayes.regression.report.assessment import assess_checks, assess_sensitivity, run_checks
from crossbayes.regression.response_transform import describe_undefined_jacobian
from crossbayes.regression.table_specs import CHECKS, LOO, SENSITIVITY
from crossbayes.report.blocks import Block, Collapsible, Finding, SectionOrder, Tone
from crossbayes.report.chapter import Chapter
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import format_estimate, format_number

SCHEME_DESCRIPTIONS = {
    "limits": "They are censored at each row's limits.",
    "inspections": "They say only on which side of each row's limit the value fell.",
    "brackets": "They are censored into the data's brackets.",
    "unknown": "The intervals overlap, and the file does not say how other values would have been "
    "recorded, so only the residuals are checked.",
}


def add_checks(chapter: Chapter, analysis: Analysis) -> Finding:
    """Add the section on predictive checks and LOO, and return the finding on misfit."""
    checks, replicates = run_checks(analysis)
    caption = "Residuals, with each censored row's drawn from the fit between its bounds."
    if replicates is not None:
        caption = (
            "Above: the data against the middle 95% of replicates (darker, the middle 50%). "
            f"Below: r{caption[1:]}"
        )
    if analysis.regression.row_count > MAX_POINTS:
        caption += f" The figure shows {MAX_POINTS:,} rows, and the most extreme."
    checks.insert(0, "fit", analysis.fit)
    CHECKS.write_frame(checks, chapter.directory)
    figure = plot_checks(analysis, replicates)
    finding, image = assess_checks(checks), chapter.save_image("checks", figure, caption)
    blocks = [finding, _build_check_table(analysis, checks), image, _report_loo(chapter, analysis)]
    chapter.add_section("Does the model fit?", SectionOrder.MODEL_RESULTS, blocks)
    return finding


def report_sensitivity(
    chapter: Chapter, analysis: Analysis, posterior: Posterior, points: np.ndarray
) -> tuple[Finding, Block]:
    """Write sensitivity.csv, and return the finding and the table for the report."""
    frame = compute_prior_sensitivity(posterior, points, analysis.derive_seed("sensitivity"))
    SENSITIVITY.write_frame(frame.assign(fit=analysis.fit)[["fit", *frame]], chapter.directory)
    table = frame.rename(columns=str.capitalize)
    for column in ("Prior", "Likelihood"):
        table[column] = table[column].map("{:.3f}".format, na_action="ignore")
    caption = (
        "Power-scaling sensitivity to the priors and to the likelihood, from the fit "
        f"{analysis.fit}. With very many rows the likelihood's is left out."
    )
    title, blocks = "Sensitivity of each parameter", [build_table_block(table, caption)]
    return assess_sensitivity(frame), Collapsible(title=title, blocks=blocks)


def _build_check_table(analysis: Analysis, checks: pd.DataFrame) -> Block:
    row_count, scheme, rows = analysis.regression.row_count, analysis.scheme, []
    percent_format = ".1%" if row_count < 10_000 else ".2%"
    columns = ["check", "observed", "q2.5", "q97.5", "p_value"]
    for check, observed, low, high, p_value in checks[columns].values:
        is_variance_check = check == FITTED_MEAN_CHECK or check.startswith(PREDICTOR_CHECK_PREFIX)
        spec = ".2f" if is_variance_check or check in RESIDUAL_CHECKS else percent_format
        cells = (f"{observed:{spec}}", f"{low:{spec}} to {high:{spec}}", f"{p_value:.3f}")
        rows.append((check[0].upper() + check[1:], *cells))
    caption = (
        f"At least {checks['replicates'].min():,} replicates from the fit {analysis.fit}. "
        f"{SCHEME_DESCRIPTIONS[scheme.kind]}"
    )
    if scheme.imputed:
        caption += f" The limits of {scheme.imputed:,} rows are estimated from the others'."
    caption += (
        " The checks of spread are score statistics for an sd that changes with the fitted mean "
        "(the trend) or with a predictor. Their p-values are adjusted for their number."
    )
    if row_count > MAX_RESIDUAL_ROWS:
        caption += (
            f" The residuals are those of at most {MAX_RESIDUAL_ROWS:,} rows, chosen at random."
        )
    table = pd.DataFrame(rows, columns=["Check", "Data", "Replicates (95%)", "p"])
    return build_table_block(table, caption)


def _report_loo(chapter: Chapter, analysis: Analysis) -> Finding:
    regression, loo = analysis.regression, compute_loo(analysis, analysis.derive_seed("loo"))
    rows = regression.index[loo.rows]
    pointwise = {"fit": analysis.fit, "row": rows, "elpd": loo.elpd_i, "pareto_k": loo.pareto_k}
    units = "file" if loo.is_in_file_units else "response"
    LOO.write_frame(pd.DataFrame(pointwise | {"units": units}), chapter.directory)
    text = (
        f"Leave-one-out elpd of the censored likelihood: {format_estimate(loo.elpd, loo.se)} "
        f"(standard error {format_number(loo.se)}), with {format_number(loo.p_loo, 2)} effective "
        f"parameters, from {loo.draws:,} draws."
    )
    if not loo.is_in_file_units:
        text += f" It is on the scale of {regression.response_name}. "
        text += describe_undefined_jacobian(regression)
    elif not regression.formula.response[0].column:
        text += " It is in the file's units, so it compares with other transforms of the response."
    if len(rows) < regression.row_count:
        text += (
            f" It is estimated from {len(rows):,} rows chosen at random, which adds an error of "
            f"{format_number(loo.subsampling_se, 2)}."
        )
    unreliable = rows[~(loo.pareto_k <= loo.max_reliable_k)]
    if not len(unreliable):
        text += f" Every Pareto k is below {loo.max_reliable_k:.2g}."
        return Finding(label="LOO", text=text)
    labels = ", ".join(map(str, unreliable[:10])) + ", ..." * (len(unreliable) > 10)
    text += (
        f" It is unreliable: Pareto k is above {loo.max_reliable_k:.2g} in {len(unreliable):,} of "
        f"the rows ({labels}), each of which sways the fit."
    )
    return Finding(label="LOO", text=text, tone=Tone.CAUTION)
