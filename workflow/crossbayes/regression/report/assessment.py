"""The findings on misfit and on priors, for the report, the terminal and Python's warnings."""

import numpy as np
import pandas as pd

from crossbayes.model.posterior import Posterior
from crossbayes.regression.postprocess.analysis import Analysis
from crossbayes.regression.postprocess.heteroscedasticity import PREDICTOR_CHECK_PREFIX
from crossbayes.regression.postprocess.linear_predictor import select_thinned_indices
from crossbayes.regression.postprocess.predictive_checks import (
    ECDF_CHECK,
    MAX_REPLICATES,
    Replicates,
    check_residual_shapes,
    check_residual_variance,
    simulate_replicates,
)
from crossbayes.regression.postprocess.prior_sensitivity import (
    SENSITIVITY_THRESHOLD,
    compute_prior_sensitivity,
)
from crossbayes.report.blocks import Finding, Tone
from crossbayes.utils.formatting import format_list

# Predictive p-values below these are reported as a misfit, and as a possible one.
MISFIT_P_VALUE, POSSIBLE_MISFIT_P_VALUE = 0.02, 0.05
# The sizes of the checks in `list_fit_warnings`, which must cost a small part of a fit.
QUICK_ROW_COUNT, QUICK_REPLICATE_COUNT, QUICK_DRAW_COUNT = 5_000, 200, 2_000


def run_checks(
    analysis: Analysis, max_replicates: int = MAX_REPLICATES
) -> tuple[pd.DataFrame, Replicates | None]:
    """Return the table of predictive checks, and the replicates if the scheme can censor them."""
    tables = [
        check_residual_shapes(analysis, analysis.derive_seed("shapes"), max_replicates),
        check_residual_variance(analysis, analysis.derive_seed("variance"), max_replicates),
    ]
    replicates, seed = None, analysis.derive_seed("replicates")
    if analysis.scheme.kind != "unknown":
        replicates = simulate_replicates(analysis, seed, max_replicates)
        tables.insert(0, replicates.to_table())
    return pd.concat([table for table in tables if len(table)], ignore_index=True), replicates


def assess_checks(checks: pd.DataFrame) -> Finding:
    failed = checks[checks["p_value"] < POSSIBLE_MISFIT_P_VALUE]
    if failed.empty:
        text = "The data look like the model's replicates in every check below."
        return Finding(label="no misfit found", text=text, tone=Tone.GOOD)
    is_by_predictor = failed["check"].str.startswith(PREDICTOR_CHECK_PREFIX)
    sentences = []
    if is_by_predictor.any():
        names = failed["check"][is_by_predictor].str.removeprefix(PREDICTOR_CHECK_PREFIX)
        sentences.append(f"The residual sd depends on {format_list(names)}.")
    if not is_by_predictor.all():
        names = failed["check"][~is_by_predictor].replace(ECDF_CHECK, "distribution of values")
        sentences.append(
            f"The data differ from the model's replicates in the {format_list(names)}."
        )
    sentences.append(
        "Estimates from censored data are biased unless the noise is normal with one sd: try a "
        "transform of the response, more terms, or a separate fit for each group."
    )
    label = "misfit" if failed["p_value"].min() < MISFIT_P_VALUE else "possible misfit"
    return Finding(label=label, text=" ".join(sentences), tone=Tone.CAUTION)


def assess_sensitivity(sensitivity: pd.DataFrame) -> Finding:
    if names := list(sensitivity["parameter"][sensitivity["prior"] >= SENSITIVITY_THRESHOLD]):
        text = (
            f"The priors shape the posterior of {format_list(names)}. Say so when you report them, "
            "and try other priors."
        )
        return Finding(label="prior matters", text=text, tone=Tone.CAUTION)
    text = (
        "No posterior moves much when the priors are strengthened or weakened: the largest "
        f"sensitivity is {sensitivity['prior'].max():.3f}, and {SENSITIVITY_THRESHOLD} would be a "
        "concern."
    )
    return Finding(label="insensitive", text=text, tone=Tone.GOOD)


def list_fit_warnings(analysis: Analysis, posterior: Posterior, points: np.ndarray) -> list[str]:
    """Return the report's warnings on misfit and sensitivity, from fewer rows and draws."""
    seed = analysis.derive_seed("sensitivity")
    points = points[select_thinned_indices(len(points), QUICK_DRAW_COUNT, seed)]
    sensitivity = compute_prior_sensitivity(posterior, points, seed, scale_likelihood=False)
    if analysis.regression.row_count > QUICK_ROW_COUNT:
        rng = np.random.default_rng(analysis.derive_seed("rows"))
        analysis = analysis.sample_rows(QUICK_ROW_COUNT, rng)
    checks, _ = run_checks(analysis, QUICK_REPLICATE_COUNT)
    findings = (assess_checks(checks), assess_sensitivity(sensitivity))
    return [finding.format_line() for finding in findings if finding.tone != Tone.GOOD]
