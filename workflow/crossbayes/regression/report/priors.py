"""The table of priors, and the warnings from the pilot fit."""

import numpy as np
import pandas as pd

from crossbayes.data.dataset import Dataset
from crossbayes.regression.metadata import PriorMetadata
from crossbayes.report.blocks import Block, Finding, Tone
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import format_estimate, format_number

SET_BY = {True: "the study", False: "default"}


def list_prior_findings(dataset: Dataset) -> list[Finding]:
    metadata = PriorMetadata.from_json(dataset.metadata)
    texts = {"unbounded": metadata.unbounded, "prior conflict": metadata.conflicts}
    return [Finding(label=k, text=text, tone=Tone.BAD) for k in texts for text in texts[k]]


def build_prior_table(dataset: Dataset, model_priors: dict[str, str], caption: str) -> Block:
    data, metadata = dataset.data, PriorMetadata.from_json(dataset.metadata)
    is_centred = (data["prior_map"] != np.eye(data["k"])).any(axis=1)
    rows = []
    for j, term in enumerate(data["terms"]):
        name = f"{term}, at the predictors' means" if is_centred[j] else term
        mean, sd = data["beta_mean"][j], data["beta_sd"][j]
        rows.append((name, f"Normal(mean {format_estimate(mean, sd)}, sd {format_number(sd)})"))
    frame = pd.DataFrame([*rows, *model_priors.items()], columns=["Parameter", "Prior"])
    if metadata.is_user_prior is None:
        return build_table_block(frame)
    frame["Set by"] = [SET_BY[is_user] for is_user in metadata.is_user_prior]
    if data.get("n_pairs"):
        lkj = f"LKJ(shape {metadata.lkj_shape:g})"
        frame.loc[len(frame)] = ["Correlations", lkj, SET_BY[metadata.is_user_lkj]]
    return build_table_block(frame, "" if all(metadata.is_user_prior) else caption)
