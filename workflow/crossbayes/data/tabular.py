"""The reader for CSV, TSV, Excel, Stata and Parquet tables.

A frame's index holds the row numbers that a spreadsheet would show, so that messages can name them.
"""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from crossbayes.data.cells import FILE_NAME, clean_frame, clean_name, make_column_error
from crossbayes.data.number_formats import is_number_text
from crossbayes.data.stata import read_stata
from crossbayes.data.summary_rows import reject_summary_rows
from crossbayes.utils.errors import UserError, suggest_choice

MAX_BYTES = 2 * 10**9
HEAD_ROWS = 60  # searched for the header
SEPARATORS = "\t;,|"  # the first wins a tie: a comma may be a decimal mark
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
UNNAMED = "\0"  # name prefix of a column without a heading, which holds row names or notes
DECIMAL_MARKS = {";": ",", ",": "."}  # the usual decimal mark, by separator


def read_tabular(
    path: Path,
    sheet: str | None = None,
    decimal: str | None = None,
    allow_summary_rows: bool = False,
) -> pd.DataFrame:
    """Return numeric, boolean and text columns, with NaN for missing cells and no empty rows.

    Args:
        path: The file. A column with a non-numeric cell stays text, for `to_numbers` to report.
        sheet: The sheet's name, if several sheets of a workbook hold data.
        decimal: The decimal mark to expect, unless the file's separator suggests one.
        allow_summary_rows: Whether to accept a row that looks like totals or means.
    """
    check_input_file(path)
    try:
        table = _read_by_suffix(path, sheet, decimal)
        unnamed = [name for name in table.columns if name.startswith(UNNAMED)]
        frame = table.drop(columns=unnamed).dropna(how="all") if unnamed else table
        if frame.empty:
            raise UserError("There are no rows of data.", "Export it again.")
        if not allow_summary_rows:  # whose label may be in an unnamed column
            reject_summary_rows(frame.join(table[unnamed].select_dtypes("str")))
    except UserError as error:
        raise error.replace(file=path.name) from None
    except UnicodeError:
        raise UserError(f"{path.name} is not UTF-8 text.", 'Save it as "CSV UTF-8".') from None
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise UserError(f"{path.name} cannot be read: {error}.", "Export it again.") from error
    pa.default_memory_pool().release_unused()  # the text cells use more memory than the result
    frame.attrs[FILE_NAME] = path.name
    return frame


def check_input_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path.name} is over {MAX_BYTES / 1e9:g} GB.", "Remove unused data.")


def find_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """Return the column `name` of the table `frame`, or else its only case-insensitive match."""
    name = clean_name(name)
    if name in frame.columns:
        return frame[name]
    matches = [other for other in frame.columns if other.casefold() == name.casefold()]
    if len(matches) == 1:
        return frame[matches[0]]
    raise make_column_error(frame, f"There is no column '{name}'.", suggest_choice(name, frame))


def _read_by_suffix(path: Path, sheet: str | None, decimal: str | None) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return clean_frame(_read_workbook(path, sheet), decimal).dropna(how="all")
    if sheet is not None:
        raise UserError(f"`sheet` is '{sheet}', but the file is not a workbook.", "Omit `sheet`.")
    if suffix == ".dta":
        return read_stata(path)
    if suffix not in (".parquet", ".pq"):
        cells, separator = _read_text(path)
        expected_mark = DECIMAL_MARKS.get(separator) if cells.shape[1] > 1 else None
        return clean_frame(cells, expected_mark or decimal).dropna(how="all")
    frame = pd.read_parquet(path)
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    return clean_frame(frame.set_axis(range(1, len(frame) + 1)))


def _read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    with pd.ExcelFile(path, engine="calamine") as book:
        names = [str(name) for name in book.sheet_names]
        if sheet is not None and sheet not in names:
            raise UserError(f"There is no sheet '{sheet}'.", suggest_choice(sheet, names))
        selected = names if sheet is None else [sheet]
        sheets = pd.read_excel(book, selected, header=None, dtype=object, na_filter=False)
    sheets = {name: cells for name, cells in sheets.items() if not cells.empty}
    # A sheet of notes has at most one row with a number.
    sheets = {name: cells for name, cells in sheets.items() if _has_numbers(cells)} or sheets
    if len(sheets) > 1:
        raise UserError("Several sheets hold data.", f"Set `sheet`. {suggest_choice('', sheets)}")
    cells = next(iter(sheets.values()), pd.DataFrame())
    head = cells.head(HEAD_ROWS).astype(str).to_numpy().tolist()
    header = _find_header(head)
    return _set_column_names(cells.set_axis(cells.index + 1).iloc[header + 1 :], head[header])


def _has_numbers(cells: pd.DataFrame) -> bool:
    return cells.head(HEAD_ROWS).astype(str).map(is_number_text).any(axis=1).sum() > 1


def _read_text(path: Path) -> tuple[pd.DataFrame, str]:
    """Return the cells as text, and the detected separator."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        lines = list(islice(stream, HEAD_ROWS))
    heads = {s: list(csv.reader(lines, delimiter=s, skipinitialspace=True)) for s in SEPARATORS}
    separator = max(heads, key=lambda s: _count_equal_width_rows(heads[s]))
    header = _find_header(heads[separator])
    names = heads[separator][header]
    skipped_rows: list[int] = []
    ragged_rows: list[int] = []

    def handle_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.number <= header + 1 or not row.text.strip(f" \t\x1a{separator}"):
            skipped_rows.append(row.number)
            return "skip"
        ragged_rows.append(row.number)
        return "error"

    column_keys = [str(i) for i in range(len(names))]
    try:
        cells = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=column_keys, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handle_invalid_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(column_keys, pa.large_string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        if "invalid UTF8" in str(error):
            raise UnicodeError from error
        if not ragged_rows:
            raise
        cause = f"Row {ragged_rows[0]} does not have the header's {len(names)} cells."
        hint = f"Complete or delete that row, and quote any cell that contains {separator!r}."
        raise UserError(cause, hint) from None
    cells.index = np.delete(np.arange(len(cells) + len(skipped_rows) + 1), [0, *skipped_rows])
    cells = cells.loc[header + 2 :]
    _reject_unterminated_quotes(cells, separator)
    return _set_column_names(cells, names), separator


def _reject_unterminated_quotes(cells: pd.DataFrame, separator: str) -> None:
    """After a stray quote, all rows up to the next quote parse as one multi-line cell."""
    for column_index, (_, column) in enumerate(cells.items()):
        for row, cell in column[column.str.contains("[\r\n]")].items():
            rest, following, *_ = (line.split(separator) for line in re.split("[\r\n]+", cell))
            completes_row = column_index + len(rest) == cells.shape[1]
            starts_row = column_index < len(following) <= cells.shape[1]
            if completes_row and starts_row and any(map(is_number_text, [*rest, *following])):
                hint = 'Close or delete the " character.'
                raise UserError(f"Row {row}: unterminated quote before {rest[0]!r:.40}.", hint)


def _count_equal_width_rows(rows: list[list[str]]) -> int:
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _find_header(rows: list[list[str]]) -> int:
    """Return the index of the first text row that covers the most columns. Titles cover fewer."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    cell_counts = Counter(i for columns in filled for i in columns)
    if not cell_counts:
        raise UserError("The file is empty.", "Export it again.")
    # The first column may hold row names, which have no heading.
    data_columns = {i for i, n in cell_counts.items() if i and 4 * n > max(cell_counts.values())}
    # By row, the count of text cells minus the count of numeric cells.
    text_excess = [len(filled[r]) - 2 * sum(map(is_number_text, row)) for r, row in enumerate(rows)]
    if not (text_rows := [r for r, excess in enumerate(text_excess) if excess > 0]):
        raise UserError("No row names the columns.", "Add a header above the data.")
    header = max(text_rows, key=lambda r: len(filled[r] & data_columns))
    if sum(excess < 0 for excess in text_excess[:header]) > 2:
        hint = "Keep one table, with one header at its top."
        raise UserError(f"Row {header + 1} looks like the header, but follows numeric rows.", hint)
    return header


def _set_column_names(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    names = [name if name.strip() else f"{UNNAMED}{i}" for i, name in enumerate(names)]
    return cells.set_axis(names, axis=1)
