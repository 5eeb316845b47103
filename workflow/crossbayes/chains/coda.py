"""CODA files. The index gives each parameter's first and last line in every chain's file."""

import re
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from crossbayes.chains.text_parsing import iter_numbered_lines, make_line_error, parse_lines
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import write_atomically, write_text

INDEX_LINE = re.compile(r"\s*(\S.*?)\s+(\d+)\s+(\d+)\s*")
CODA_FILE_NAME = re.compile(r"CODA(index|chain\d+)\.txt")
# R's read.table needs quotes around any other name.
BARE_NAME = re.compile(r"[^\s\"'#\\]+")
SAME_EXPORT_HINT = "Give the index and chain files of one export."


@dataclass(frozen=True)
class IndexEntry:
    """A parameter and its line range. `path` and `line_number` locate the entry itself."""

    name: str
    first: int
    last: int
    path: Path = field(compare=False)
    line_number: int = field(compare=False)

    def make_error(self, problem: str, hint: str = SAME_EXPORT_HINT) -> UserError:
        return make_line_error(self.path, self.line_number, f"{self.name} {problem}", hint)


def read_index(path: Path) -> list[IndexEntry]:
    entries: dict[str, IndexEntry] = {}
    for line_number, text in iter_numbered_lines(path):
        if not (match := INDEX_LINE.fullmatch(text)):
            cause = f"invalid entry {text.strip()[:60]!r}."
            raise make_line_error(path, line_number, cause, "Write: name, first line, last line.")
        name = match[1]
        if len(name) > 2 and name[0] == name[-1] == '"':
            name = name[1:-1].replace('\\"', '"')
        entry = IndexEntry(name, int(match[2]), int(match[3]), path, line_number)
        if name in entries:
            raise entry.make_error("is listed twice.", "Remove one.")
        if not 1 <= entry.first <= entry.last:
            raise entry.make_error(f"has the invalid range {entry.first} to {entry.last}.")
        entries[name] = entry
    for previous, entry in pairwise(sorted(entries.values(), key=lambda entry: entry.first)):
        if entry.first <= previous.last:
            raise entry.make_error(f"shares lines with {previous.name}.", "Export it again.")
    return list(entries.values())


def read_chain(path: Path, index: list[IndexEntry]) -> Draws:
    iterations, values = parse_lines(path, iter_numbered_lines(path), 2, None).T
    for entry in index:
        if entry.last > len(values):
            problem = f"runs to line {entry.last:,}, but {path.name} has only {len(values):,}."
            raise entry.make_error(problem)
    expected = _require_even_iterations(path, iterations, index[0])
    thin = int(expected[1] - expected[0]) if len(expected) > 1 else 1
    first_lines = {entry.first for entry in index}
    for entry in index:
        if not np.array_equal(iterations[entry.first - 1 : entry.last], expected):
            _require_even_iterations(path, iterations, entry)
            problem = f"has other iterations than {index[0].name} in {path.name}."
            raise entry.make_error(problem, "Export equal ranges, or delete one from the index.")
        following = iterations[entry.last : entry.last + 1]
        if entry.last + 1 not in first_lines and (following == expected[-1] + thin).any():
            raise entry.make_error(f"ends at line {entry.last:,}, but continues in {path.name}.")
    columns = np.column_stack([values[entry.first - 1 : entry.last] for entry in index])
    return Draws(tuple(e.name for e in index), columns[None], start=int(expected[0]), thin=thin)


def _require_even_iterations(path: Path, iterations: np.ndarray, entry: IndexEntry) -> np.ndarray:
    selected = iterations[entry.first - 1 : entry.last]
    with np.errstate(invalid="ignore"):
        steps, is_invalid = np.diff(selected), selected % 1 != 0
    is_invalid[1:] |= (steps != steps[:1]) | (steps <= 0)
    if is_invalid.any():
        line_index = entry.first - 1 + int(is_invalid.argmax())
        [(line_number, _)] = islice(iter_numbered_lines(path), line_index, line_index + 1)
        cause = f"the iterations of {entry.name} do not increase in equal steps."
        raise make_line_error(path, line_number, cause, SAME_EXPORT_HINT)
    return selected


def write_coda(draws: Draws, directory: Path) -> list[Path]:
    """Write an index and one file per chain, at full precision, under the names that JAGS uses."""
    draw_count = draws.values.shape[1]
    paths = [directory / "CODAindex.txt"]
    lines = [
        f"{_quote_name(name)} {i * draw_count + 1} {(i + 1) * draw_count}\n"
        for i, name in enumerate(draws.names)
    ]
    write_text(paths[0], "".join(lines))
    iterations = draws.iterations.tolist()
    for number, chain in enumerate(draws.values, 1):
        paths.append(directory / f"CODAchain{number}.txt")
        with write_atomically(paths[-1]) as partial, partial.open("w", encoding="utf-8") as stream:
            for series in chain.T:
                stream.writelines(map("{} {!r}\n".format, iterations, series.tolist(), strict=True))
    return paths


def list_coda_files(directory: Path) -> list[Path]:
    """Return the files in `directory` that `write_coda` could have written."""
    return sorted(path for path in directory.glob("CODA*") if CODA_FILE_NAME.fullmatch(path.name))


def _quote_name(name: str) -> str:
    if BARE_NAME.fullmatch(name):
        return name
    return '"{}"'.format(re.sub(r"[\r\n]", " ", name).replace('"', '\\"'))
