"""The table with one line for each array: its size, and the values of its worst elements."""

from collections.abc import Sequence

import pandas as pd

from crossbayes.comparison.report.differences import compute_mean_differences
from crossbayes.comparison.report.parameter_order import group_array_elements
from crossbayes.diagnostics.convergence import compute_severity
from crossbayes.report.blocks import Block
from crossbayes.report.tables import build_table_block
from crossbayes.utils.formatting import format_number

MAX_ARRAYS = 100
MIXING_CAPTION = "R-hat and ESS are the worst of any element for which they are defined."
DIFFERENCE_CAPTION = (
    "The difference of means is the one with the largest z among all elements and pairs of fits, "
    "approximations excepted. The shift is in posterior sds, and z is the shift over its Monte "
    "Carlo error: among hundreds of elements, chance alone gives a z of 3 to 4."
)


def build_array_blocks(summary: pd.DataFrame, disagreeing: Sequence[str]) -> list[Block]:
    """Return the table, led by the arrays with `disagreeing` elements, if there is an array."""
    arrays = group_array_elements(summary["parameter"].unique())
    if not arrays:
        return []
    differences = compute_mean_differences(summary)
    disagreeing_elements = group_array_elements(disagreeing)
    rows = []
    for name in list(disagreeing_elements | arrays)[:MAX_ARRAYS]:
        row = {"array": name, "elements": f"{len(arrays[name]):,}"}
        if disagreeing:
            row["disagree"] = f"{len(disagreeing_elements.get(name, ())):,}"
        row |= _format_difference(differences[differences["parameter"].isin(arrays[name])])
        rows.append(row | _format_mixing(summary[summary["parameter"].isin(arrays[name])]))
    frame = pd.DataFrame(rows)
    caption = "One line for each array."
    if len(rows) < len(arrays):
        caption = f"One line for each of {len(rows)} of the {len(arrays):,} arrays."
    for column, text in {"z": DIFFERENCE_CAPTION, "R-hat": MIXING_CAPTION}.items():
        caption += f" {text}" if column in frame else ""
    return [build_table_block(frame, caption)]


def _format_difference(differences: pd.DataFrame) -> dict[str, str]:
    if differences.empty:
        return {}
    largest = differences.iloc[0]
    return {
        "largest difference": f"{largest['parameter']}: {largest['fit']} − {largest['fit_other']}",
        "shift (sd)": format_number(largest["shift_sd"], 2),
        "z": f"{largest['z']:.1f}",
    }


def _format_mixing(summary: pd.DataFrame) -> dict[str, str]:
    rows = summary[summary["rhat"].notna()]
    if rows.empty:
        return {}
    return {
        "mixes worst": compute_severity(rows).index[0],
        "R-hat": f"{rows['rhat'].max():.3f}",
        "bulk ESS": format_number(rows["ess_bulk"].min(), 1),
        "tail ESS": format_number(rows["ess_tail"].min(), 1),
    }
