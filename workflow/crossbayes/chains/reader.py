"""Format detection for files of draws, and concatenation of their chains."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np

from crossbayes.chains import coda
from crossbayes.chains.cmdstan import read_cmdstan
from crossbayes.chains.dataframe import CHAIN_COLUMNS, read_draws_table
from crossbayes.chains.datatree import read_netcdf
from crossbayes.chains.text_parsing import iter_numbered_lines
from crossbayes.data.cells import NUMBER_PATTERN
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError

HDF5_SIGNATURE = b"\x89HDF"
# Workbooks, Parquet and Stata files, which `read_draws_table` opens.
TABLE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"<stata_dta>")
CODA_CHAIN_LINE = re.compile(rf"\s*[-+.\deE]+\s+(?:{NUMBER_PATTERN}|NA|(?i:-?nan)|[-+.,\deE]+)\s*")

type FileName = str | PathLike[str]


class FileFormat(StrEnum):
    NETCDF = auto()
    CMDSTAN = auto()
    TABLE = auto()
    CODA_CHAIN = auto()
    CODA_INDEX = auto()


def read_chains(paths: FileName | Iterable[FileName], discard: int = 0) -> Draws:
    """Return the chains of one run, ordered by file name.

    Args:
        paths: One or more files: a CODA index with its chain files, CmdStan CSV, ArviZ NetCDF, or
            tables with a column per parameter. The format is detected from the content.
        discard: The number of draws to remove from the start of each chain.
    """
    files = sort_paths_naturally([paths] if isinstance(paths, str | PathLike) else paths)
    formats = [(path, detect_format(path)) for path in files]
    readers: dict[FileFormat, Callable[[Path], Draws]] = {
        FileFormat.NETCDF: read_netcdf,
        FileFormat.CMDSTAN: read_cmdstan,
        FileFormat.TABLE: read_draws_table,
        FileFormat.CODA_CHAIN: partial(coda.read_chain, index=_read_coda_index(formats)),
    }
    draws = _join_chains([(path, readers[key](path)) for path, key in formats if key in readers])
    if not 0 <= discard < (draw_count := len(draws.iterations)):
        raise UserError(f"Cannot discard {discard:,} draws from chains of {draw_count:,}.")
    return draws.discard_first(discard)


def sort_paths_naturally(paths: Iterable[FileName]) -> list[Path]:
    """Sort `paths` by name, with chain2 before chain10."""

    def make_sort_key(path: Path) -> list[tuple[str, int]]:
        return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", str(path))]

    return sorted(map(Path, paths), key=make_sort_key)


def detect_format(path: Path) -> FileFormat:
    if not path.is_file():
        hint = "It is a directory: name the files in it." if path.is_dir() else ""
        raise UserError(f"There is no file {path}.", hint)
    try:
        with path.open("rb") as stream:
            head = stream.read(200)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if head.startswith(HDF5_SIGNATURE):
        return FileFormat.NETCDF
    if head.startswith(TABLE_SIGNATURES):
        return FileFormat.TABLE
    lines = (text for _, text in iter_numbered_lines(path) if not text.startswith("#"))
    if (first_line := next(lines, None)) is None:
        raise UserError(f"{path.name} holds no draws.", "Export it again.")
    has_chain_column = set(first_line.strip().split(",")) & set(CHAIN_COLUMNS)
    if b"stan_version_major" in head or (first_line.startswith("lp__,") and not has_chain_column):
        return FileFormat.CMDSTAN
    if CODA_CHAIN_LINE.fullmatch(first_line):
        return FileFormat.CODA_CHAIN
    return FileFormat.CODA_INDEX if coda.INDEX_LINE.fullmatch(first_line) else FileFormat.TABLE


def _read_coda_index(formats: list[tuple[Path, FileFormat]]) -> list[coda.IndexEntry]:
    indexes = {path: coda.read_index(path) for path, key in formats if key == FileFormat.CODA_INDEX}
    chain_paths = [path for path, key in formats if key == FileFormat.CODA_CHAIN]
    if not indexes:
        if chain_paths:
            hint = "Give its index file too or, if it is a table of draws, add a header."
            raise UserError(f"{chain_paths[0].name} looks like a CODA chain file.", hint)
        return []
    first_path, first = next(iter(indexes.items()))
    if not chain_paths:
        raise UserError(f"{first_path.name} is a CODA index.", "Give its chain files too.")
    for path, index in indexes.items():
        if index != first:
            cause = f"{first_path.name} and {path.name} are different CODA indexes."
            raise UserError(cause, coda.SAME_EXPORT_HINT)
    return first


def _join_chains(parts: list[tuple[Path, Draws]]) -> Draws:
    if not parts:
        raise UserError("`paths` is empty.", "Name at least one file of draws.")
    (first_path, first), *others = parts
    hint = "Give complete chains of one run."
    for path, draws in others:
        if unmatched := sorted(set(draws.names) ^ set(first.names)):
            problem = f"only one has {unmatched[0]}"
        elif (draw_count := len(draws.iterations)) != len(first.iterations):
            problem = f"their chains have {len(first.iterations):,} and {draw_count:,} draws"
        elif draws.thin != first.thin:
            problem = f"they are thinned by {first.thin} and {draws.thin}"
        elif ("diverging" in draws.stats) != ("diverging" in first.stats):
            problem = "only one records divergences"
        else:
            continue
        raise UserError(f"{first_path.name} and {path.name} do not match: {problem}.", hint)
    if not others:
        return first
    runs = [d if d.names == first.names else d.select(first.names) for _, d in parts]
    shared = [name for name in first.stats if all(name in run.stats for run in runs)]
    stats = {name: np.concatenate([run.stats[name] for run in runs]) for name in shared}
    return replace(first, values=np.concatenate([run.values for run in runs]), stats=stats)
