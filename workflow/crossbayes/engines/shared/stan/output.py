"""The draws and the warnings in CmdStan's output."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossbayes.chains.stan_columns import index_columns
from crossbayes.results.draws import merge_components

# An exception in an included file continues on the next line.
EXCEPTION = re.compile(r"(following issue:\n)?^Exception: ((?:.*included from\n)*.*)", re.MULTILINE)
# The messages of ADVI and Pathfinder that an optimization failed.
APPROXIMATION_WARNING = re.compile(
    r"The maximum number of iterations is reached!.*"
    r"|The ELBO at a previous iteration is larger.*"
    r"|Optimization terminated with error.*"
    r"|Only \d+ of the \d+ pathfinders succeeded.*"
)


@dataclass(frozen=True)
class StanTable:
    """The model's columns of the CSV output, in Stan's order, as the last axis of `values`."""

    column_indices: list[tuple[str, np.ndarray]]  # from `index_columns`
    values: np.ndarray

    @classmethod
    def from_csv(cls, csv_file: Path, values: np.ndarray) -> StanTable:
        """`values` has all columns of `csv_file`, of which only the header is read."""
        with csv_file.open(encoding="utf-8", errors="replace") as lines:
            columns = next(line for line in lines if not line.startswith("#")).strip().split(",")
        method_count = sum(column.endswith("__") for column in columns)
        return cls(index_columns(columns[method_count:]), values[..., method_count:])

    def extract_variables(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Replace the last axis of `rows`, the table's columns, with the shape of each variable."""
        return merge_components((name, rows.take(i, axis=-1)) for name, i in self.column_indices)


def get_sampling_warnings(consoles: Iterable[str], file_name: str) -> list[str]:
    """Summarize the exceptions after warm-up in the chains' `consoles`, by source location.

    Exceptions during warm-up are routine, because the step size is not yet adapted.
    """
    groups: dict[tuple[str, str], list[str]] = {}
    for console in consoles:
        for rejection, message in EXCEPTION.findall(console.partition("(Sampling)")[2]):
            event = "rejected a proposal" if rejection else "failed to compute generated quantities"
            groups.setdefault((event, message.rpartition("(in ")[2]), []).append(message)
    return [
        f"Stan {event} {len(messages):,} time{'s' * (len(messages) > 1)} after warm-up: "
        + messages[0].replace("'model.stan'", f"'{file_name}'")
        for (event, _), messages in groups.items()
    ]
