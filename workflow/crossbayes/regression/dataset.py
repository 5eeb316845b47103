"""The dataset of a model that takes a formula."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from crossbayes.data.dataset import Data, Dataset
from crossbayes.data.tabular import read_tabular
from crossbayes.regression.censoring.response_data import build_response_data
from crossbayes.regression.metadata import PriorMetadata
from crossbayes.regression.model_frame import ModelFrame, build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess.prediction_limits import read_option_limits
from crossbayes.regression.postprocess.predictions import read_new_file, read_new_rows
from crossbayes.regression.priors import (
    PriorScales,
    build_coefficient_priors,
    describe_prior_conflicts,
)
from crossbayes.regression.separation import build_separation_warnings
from crossbayes.utils.errors import UserError


def load_model_frame(data: dict[str, Any]) -> ModelFrame:
    """Read the file of a `FileData` block `data`, and validate the rows to predict."""
    file, options = Path(data["file"]), Censoring(**{k: data[k] for k in Censoring.model_fields})
    regression = build_model_frame(read_tabular(file, data["sheet"]), data["formula"], options)
    if data["predict"]:
        frame = read_new_file(regression, Path(data["predict"]))
        try:
            read_new_rows(regression, frame)
            read_option_limits(regression, frame)
        except UserError as error:
            raise error.replace(file=Path(data["predict"]).name) from None
    metadata = replace(regression.metadata, source=file.name, predict=data["predict"])
    return replace(regression, metadata=metadata)


def build_regression_dataset(
    regression: ModelFrame,
    priors: dict[str, Any],
    scales: PriorScales,
    model_data: Data,
    is_user_prior: list[bool],
    lkj_shape: float | None = None,
) -> Dataset:
    """Return a dataset with the response, the fixed terms, their priors and `model_data`.

    Args:
        regression: The rows to fit.
        priors: The study's `RegressionPriors` block.
        scales: The result of `estimate_prior_scales(regression)`.
        model_data: The model's other data, such as its prior on the noise.
        is_user_prior: For each prior in `model_data`, whether the study set it.
        lkj_shape: The shape of the prior on correlations, for the report.
    """
    labels, (columns, stored) = regression.design.labels, regression.to_stored()
    beta_priors, is_user_beta = build_coefficient_priors(scales, labels, priors)
    data = build_response_data(regression.bounds.lower, regression.bounds.upper) | beta_priors
    data |= {"k": len(labels), "X": regression.matrix, "terms": labels}
    data |= model_data | {"formula": regression.formula.text}
    stored |= PriorMetadata(
        is_user_prior=[*is_user_beta, *is_user_prior],
        conflicts=describe_prior_conflicts(scales, labels, beta_priors, is_user_beta),
        unbounded=build_separation_warnings(regression, scales.noise_is_bounded),
        lkj_shape=lkj_shape,
        is_user_lkj=bool(priors.get("correlation")),
    ).to_json()
    return Dataset(data, metadata=stored, table=regression.to_table(), columns=columns)
