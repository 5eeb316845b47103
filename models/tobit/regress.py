"""The Tobit model of a formula: its dataset and its linear predictor."""

from typing import Any

from crossbayes.authoring import (
    NORMAL,
    Dataset,
    ModelFrame,
    Predictor,
    UserError,
    Values,
    build_regression_dataset,
    estimate_prior_scales,
)


def build_dataset(regression: ModelFrame, priors: dict[str, Any]) -> Dataset:
    if regression.formula.varying_terms:
        raise UserError("The formula has a group term or a smooth.", "Set `model: multilevel`.")
    scales = estimate_prior_scales(regression)
    tau = priors.get("tau") or NORMAL.default_priors["tau"](scales.sigma, scales.latent_sd)
    data = {"tau_shape": tau["shape"], "tau_rate": tau["rate"]}
    return build_regression_dataset(regression, priors, scales, data, [bool(priors.get("tau"))])


def build_predictor(regression: ModelFrame, values: Values) -> Predictor:
    return Predictor(regression.design, values["beta"], values["tau"] ** -0.5, NORMAL)
