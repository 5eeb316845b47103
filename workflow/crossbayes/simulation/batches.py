"""How a cell's replicates are cut into batches, and where each batch is stored.

The batches of one fit in one cell are in `batches/FIT/CELL/KEY-N/`. KEY is the hash of their
settings. N tells apart versions of the code and files that they used, which are listed beside them.
"""

import itertools
import re
from collections.abc import Callable
from pathlib import Path

from crossbayes.results.provenance.dependencies import Dependencies
from crossbayes.utils.files import hash_text, read_stored, write_text

BATCH_FILE = re.compile(r"(\d+)-(\d+)(?:\.timeout(.+))?\.parquet")
TIMEOUT_MARKER, MIGRATION_MARKER = ".timed_out", ".migrated"
BATCH_OR_MARKER = re.compile(f"{BATCH_FILE.pattern}({TIMEOUT_MARKER}|{MIGRATION_MARKER})?")
DEFAULT_TIMEOUT = 600
# Starting an engine can take as long as 30 replicates; a batch is also what a killed job loses.
MIN_BATCH_SIZE, MAX_BATCH_SIZE, TARGET_JOB_COUNT = 200, 1_000, 100


def compute_default_batch_size(total_fits: int) -> int:
    return min(MAX_BATCH_SIZE, max(MIN_BATCH_SIZE, total_fits // TARGET_JOB_COUNT))


def select_batch_directory(
    cell_directory: Path, key: str, is_current: Callable[[Path], bool]
) -> Path:
    """Return the directory of `key` whose dependency files are all current, or else a new one."""
    existing = sorted(cell_directory.glob(f"{key}-*"))
    used = [directory for directory in existing if list_dependency_files(directory)]
    for directory in used:
        if all(map(is_current, list_dependency_files(directory))):
            return directory
    candidates = (cell_directory / f"{key}-{number}" for number in itertools.count(1))
    return next(d for d in candidates if d not in used and not list_stored_batches(d))


def list_dependency_files(directory: Path) -> list[Path]:
    return sorted(directory.glob("dependencies-*.json"))


def load_dependencies(path: Path) -> Dependencies:
    with read_stored(path):
        return Dependencies.model_validate_json(path.read_bytes())


def save_dependencies(dependencies: Dependencies, directory: Path) -> None:
    text = dependencies.model_dump_json()
    write_text(directory / f"dependencies-{hash_text(text)}.json", text)


def parse_span(path: Path) -> tuple[int, int]:
    """Return the first and last replicate of the batch file `path`."""
    first, last = re.findall(r"\d+", path.name)[:2]
    return int(first), int(last)


def get_batch_key(path: Path) -> str:
    """Return what the batch at `path` must hold: its fit, cell, settings and replicates."""
    return "/".join([*path.parts[-4:-1], "{}-{}".format(*parse_span(path))])


def list_stored_batches(directory: Path, timeout: float = 0) -> dict[tuple[int, int], Path]:
    """Return the batches by span, without those in which a limit below `timeout` was reached."""
    names = {path.name for path in directory.iterdir()} if directory.is_dir() else set()
    matches = [match for name in names if (match := BATCH_FILE.fullmatch(name))]
    matches.sort(key=lambda match: float(match[3] or 0))  # the longest limit wins
    return {
        (int(match[1]), int(match[2])): directory / match[0]
        for match in matches
        if match[0] + TIMEOUT_MARKER not in names or float(match[3]) >= timeout
    }


def list_batch_files(
    directory: Path, replicates: int, size: int, timeout: float | None
) -> list[Path]:
    """Return the files that hold replicates 1 to `replicates`, whether or not they exist yet."""
    timeout = timeout or DEFAULT_TIMEOUT
    stored = list_stored_batches(directory, timeout)
    # Release 0.1.0 stored batches in the parent. Their spans are kept, so they can be adopted.
    spans = dict(sorted(list_stored_batches(directory.parent))) | dict(sorted(stored))
    return [
        stored.get((first, last), directory / f"{first}-{last}.timeout{timeout:.12g}.parquet")
        for first, last in partition_replicates(replicates, size, spans)
    ]


def partition_replicates(
    replicates: int, size: int, stored: dict[int, int]
) -> list[tuple[int, int]]:
    """The first and last replicate of each batch. `stored` maps those of the batches on disk.

    They keep their bounds, so more replicates or another batch size recomputes nothing. The last
    of them may reach past `replicates`.
    """
    spans, first = [], 1
    while first <= replicates:
        if stored.get(first, 0) >= first:
            spans.append((first, stored[first]))
        else:
            end = min([replicates + 1, *(start for start in stored if start > first)])
            count = -(-(end - first) // size)
            edges = [first + (end - first) * i // count for i in range(count + 1)]
            spans += [(start, after - 1) for start, after in itertools.pairwise(edges)]
        first = spans[-1][1] + 1
    return spans
