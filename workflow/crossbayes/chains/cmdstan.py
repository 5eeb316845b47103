"""The reader for CmdStan's CSV: one chain per file, with the settings in comments."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from crossbayes.chains.sampler_stats import STAN_STATS, standardize_stats
from crossbayes.chains.stan_columns import get_element_name
from crossbayes.chains.text_parsing import Line, iter_numbered_lines, make_line_error, parse_lines
from crossbayes.results.draws import Draws, merge_components
from crossbayes.utils.errors import UserError

SETTING = re.compile(r"#\s*(\w+)\s*=\s*([^\s,]+)")
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?,]")  # such as #DIV/0!, which is not a comment


@dataclass
class Comments:
    """The information in a file's comment lines."""

    settings: dict[str, str] = field(default_factory=dict)
    adaptation_row_count: int | None = None  # rows before "Adaptation terminated"

    def get_int_setting(self, *names: str) -> int:
        """Return the first of `names` that is set, or 0. CmdStan and RStan use different names."""
        values = (self.settings.get(name, "") for name in names)
        return next((int(value) for value in values if value.isdecimal()), 0)

    @property
    def thin(self) -> int:
        return self.get_int_setting("thin") or 1

    @property
    def warmup_iteration_count(self) -> int:
        is_fixed = self.settings.get("algorithm", "").lower() == "fixed_param"
        return 0 if is_fixed else self.get_int_setting("num_warmup", "warmup")

    @property
    def warmup_row_count(self) -> int:
        if self.adaptation_row_count is not None:
            return max(0, self.adaptation_row_count)
        is_saved = self.settings.get("save_warmup") in ("1", "true")
        return math.ceil(self.warmup_iteration_count / self.thin) if is_saved else 0


def read_cmdstan(path: Path) -> Draws:
    comments = Comments()
    lines = _iter_table_lines(path, comments)
    line_number, header = next(lines)
    if (method := comments.settings.get("method", "sample")) not in ("sample", "sampling"):
        raise UserError(f"{path.name} is from Stan's `{method}`.", "Give the output of `sample`.")
    columns = [name.strip() for name in header.split(",")]
    if columns[0] != "lp__" or len(set(columns) - {""}) < len(columns):
        raise make_line_error(path, line_number, "invalid header.", "Give Stan's unedited file.")
    rows = parse_lines(path, lines, len(columns), ",")[comments.warmup_row_count :]
    elements = [(get_element_name(c), i) for i, c in enumerate(columns) if not c.endswith("__")]
    if not (len(rows) and elements):
        raise UserError(f"{path.name} has no draws after warm-up.", "Let the sampler finish.")
    stats = {name: rows[None, :, i].copy() for i, name in enumerate(columns) if name in STAN_STATS}
    max_depth = comments.get_int_setting("max_depth", "max_treedepth")
    if "treedepth__" in stats and max_depth:
        stats["reached_max_treedepth"] = stats["treedepth__"] >= max_depth
    merge_components((name, rows[:, i]) for name, i in elements)  # raises on a conflict
    column_indices = dict(elements)
    values = rows[None, :, list(column_indices.values())]
    start = 1 + comments.warmup_iteration_count
    return Draws(tuple(column_indices), values, standardize_stats(stats), start, comments.thin)


def _iter_table_lines(path: Path, comments: Comments) -> Iterator[Line]:
    """Yield the header and the rows, and record the comment lines in `comments`."""
    row_count = -1
    for number, text in iter_numbered_lines(path):
        if not text.startswith("#") or SPREADSHEET_ERROR.match(text):
            # Stan ends every row with a newline, so a row without one may have lost digits.
            if not text.endswith("\n") and row_count >= 0:
                raise make_line_error(path, number, "the row is truncated.", "Copy the file again.")
            row_count += 1
            yield number, text
        elif "Adaptation terminated" in text:
            if comments.adaptation_row_count is not None:
                raise make_line_error(path, number, "a second chain starts.", "Save one per file.")
            comments.adaptation_row_count = row_count
        elif row_count < 0 and (match := SETTING.match(text)):
            comments.settings.setdefault(match[1], match[2])
