"""The multilevel model of a formula: its dataset and its linear predictor."""

from typing import Any

import numpy as np

from crossbayes.authoring import (
    NORMAL,
    Data,
    Dataset,
    ModelFrame,
    Predictor,
    UserError,
    Values,
    VaryingDesign,
    build_regression_dataset,
    estimate_prior_scales,
    suggest_choice,
)

DEFAULT_DF, DEFAULT_LKJ_SHAPE = 3.0, 2.0


def build_dataset(regression: ModelFrame, priors: dict[str, Any]) -> Dataset:
    if not regression.formula.varying_terms:
        raise UserError("The formula has no group term and no smooth.", "Set `model: tobit`.")
    design, scales = VaryingDesign(regression), estimate_prior_scales(regression)
    sigma = priors.get("sigma") or NORMAL.default_priors["sigma"](scales.sigma, scales.latent_sd)
    sd_priors, is_user_sd = _build_sd_priors(design, regression, scales.latent_sd, priors)
    lkj_shape = (priors.get("correlation") or {"shape": DEFAULT_LKJ_SHAPE})["shape"]
    positions, multipliers = design.build_entries(regression.values, regression.row_count)

    data = {"Z_position": positions + 1, "Z_value": multipliers, "w": positions.shape[1]}
    data |= {"sigma_df": sigma["df"], "sigma_scale": sigma["scale"], **sd_priors}
    data |= _build_batch_data(design) | _build_correlation_data(design, lkj_shape)
    is_user_prior = [bool(priors.get("sigma")), *is_user_sd]
    return build_regression_dataset(regression, priors, scales, data, is_user_prior, lkj_shape)


def build_predictor(regression: ModelFrame, values: Values) -> Predictor:
    coefficients = np.hstack([values["beta"], values["u"]])
    return Predictor(VaryingDesign(regression), coefficients, values["sigma"], NORMAL)


def _build_batch_data(design: VaryingDesign) -> Data:
    last = np.cumsum(design.sizes)
    ends = {"first": last - design.sizes + 1, "last": last}
    ends["reach"] = np.concatenate([np.arange(len(term.sizes))[::-1] for term in design.terms])
    return {"m": int(last[-1]), "q": len(last), **ends, "sd_names": design.labels}


def _build_correlation_data(design: VaryingDesign, lkj_shape: float) -> Data:
    names, pairs, shapes = [], [], []
    for term in design.terms:
        first = design.labels.index(term.labels[0]) + 1
        for name, (a, b) in term.pairs.items():
            names.append(name)
            pairs.append((first + a, first + b))
            shapes.append(lkj_shape + (len(term.sizes) - 2 - a) / 2)
    earlier, later = np.array(pairs, dtype=int).reshape(-1, 2).T
    return {
        "n_pairs": len(pairs),
        "earlier": earlier,
        "later": later,
        "partial_shape": np.array(shapes),
        "cor_names": names,
    }


def _build_sd_priors(
    design: VaryingDesign, regression: ModelFrame, latent_sd: float, priors: dict[str, Any]
) -> tuple[Data, list[bool]]:
    """By default, a batch's scale lets it account for the whole of `latent_sd`."""
    by_label = priors.get("sds") or {}
    for label in by_label:
        if label not in design.labels:
            hint = suggest_choice(label, design.labels)
            raise UserError(f"there is no '{label}'.", hint, key="priors.sds")
    user_priors = [by_label.get(label) or priors.get("sd") for label in design.labels]
    scales = [t.compute_scales(regression.values, regression.row_count) for t in design.terms]
    resolved = [
        prior or {"df": DEFAULT_DF, "scale": latent_sd / scale}
        for prior, scale in zip(user_priors, np.concatenate(scales), strict=True)
    ]
    data = {f"sd_{key}": np.array([p[key] for p in resolved], float) for key in ("df", "scale")}
    return data, [bool(prior) for prior in user_priors]
