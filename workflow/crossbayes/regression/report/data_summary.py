"""What was read: the rows used and dropped, and their censoring."""

import numpy as np
import pandas as pd

from crossbayes.data.dataset import Dataset
from crossbayes.regression.censoring.response_data import EXACT, INTERVAL, LEFT, RIGHT
from crossbayes.regression.metadata import FrameMetadata
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.regression.report.priors import list_prior_findings
from crossbayes.report.blocks import Block, Code, Finding, Text, Tone
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import format_list

CENSORING_LABELS = {
    EXACT: "exact",
    LEFT: "left-censored",
    RIGHT: "right-censored",
    INTERVAL: "interval-censored",
}


def describe_row_counts(regression: ModelFrame) -> str:
    counts = {name: (regression.side == kind).sum() for kind, name in CENSORING_LABELS.items()}
    kinds = format_list(f"{count:,} {name}" for name, count in counts.items() if count)
    dropped = sum(entry.row_count for entry in regression.metadata.dropped)
    return f"{regression.row_count:,} rows used, {dropped:,} dropped: {kinds}."


def list_input_warnings(dataset: Dataset) -> list[str]:
    """Return the warnings on the data and the priors, which need no draws."""
    notes = _list_data_notes(FrameMetadata.from_json(dataset.metadata))
    return notes + [finding.format_line() for finding in list_prior_findings(dataset)]


def build_data_blocks(regression: ModelFrame) -> list[Block]:
    metadata, caption = regression.metadata, f"Values and limits of {regression.response_name}."
    blocks: list[Block] = [
        Finding(label="read", text=f"{metadata.source}: {describe_row_counts(regression)}"),
        *(Finding(label="note", text=t, tone=Tone.CAUTION) for t in _list_data_notes(metadata)),
        Code(text=regression.formula.text),
        build_table_block(_build_censoring_table(regression), caption),
    ]
    if references := [f.format_label(0) for f in regression.design.factors if f.levels]:
        blocks.append(Text(text=f"Reference levels: {format_list(references)}."))
    return blocks


def _list_data_notes(metadata: FrameMetadata) -> list[str]:
    notes = []
    for entry in metadata.dropped:
        count, labels = entry.row_count, entry.first_labels
        rows = ", ".join(labels) + ", ..." * (count > len(labels))
        notes.append(f"Dropped {count:,} row{'s' * (count > 1)} where {entry.cause}: {rows}.")
    return notes + metadata.notes


def _build_censoring_table(regression: ModelFrame) -> pd.DataFrame:
    rows = []
    for kind, name in CENSORING_LABELS.items():
        if (mask := regression.side == kind).any():
            ends = np.append(regression.bounds.lower[mask], regression.bounds.upper[mask])
            ends = ends[np.isfinite(ends)]
            extremes = (
                f"{end:,.10g}" if end == round(end, 4) else end for end in (ends.min(), ends.max())
            )
            rows.append((name.capitalize(), int(mask.sum()), f"{mask.mean():.1%}", *extremes))
    return pd.DataFrame(rows, columns=["Kind", "Rows", "Share", "Smallest", "Largest"])
