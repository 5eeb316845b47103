"""Reuse a batch of release 0.1.0, which does not record the settings that produced it."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path

from crossbayes.simulation.batches import MIGRATION_MARKER
from crossbayes.simulation.storage import Row, read_batch
from crossbayes.utils.child_process import run_isolated
from crossbayes.utils.errors import FitError, UserError
from crossbayes.utils.install_paths import MODELS_DIRECTORY, PACKAGE_DIRECTORY

COMPARED_COLUMNS = ("seed", "truth", "mean", "sd", "q2.5", "q50", "q97.5", "converged", "rank")


def migrate_batch(
    path: Path, run_replicate: Callable[[int], list[Row]], timeout: float
) -> list[Row] | None:
    """Return the rows of `path` if the present settings reproduce its first replicate, else None.

    A batch with a failed replicate is computed again, since the failure may no longer occur. So is
    one that has been migrated before, since its settings are known by now.
    """
    if Path(f"{path}{MIGRATION_MARKER}").exists():
        return None
    try:
        rows = read_batch(path).to_pylist()
        if not rows or any(row["failure"] for row in rows):
            return None
        replicate = rows[0]["replicate"]
        recomputed = run_isolated(lambda: run_replicate(replicate), timeout)
    except FitError, UserError:
        return None
    stored = [row for row in rows if row["replicate"] == replicate]
    if [row["parameter"] for row in stored] != [row["parameter"] for row in recomputed]:
        return None
    pairs = zip(stored, recomputed, strict=True)
    is_equal = all(_is_close(a[key], b.get(key)) for a, b in pairs for key in COMPARED_COLUMNS)
    return rows if is_equal else None


def has_newer_user_file(path: Path, files: Iterable[Path]) -> bool:
    """Return whether one of `files` was modified after the batch at `path`, upgrades aside."""
    installed = (PACKAGE_DIRECTORY, MODELS_DIRECTORY)
    user_files = (f for f in files if f.is_file() and not any(map(f.is_relative_to, installed)))
    return any(file.stat().st_mtime > path.stat().st_mtime for file in user_files)


def _is_close(stored: float | None, recomputed: float | None) -> bool:
    first, second = (math.nan if value is None else value for value in (stored, recomputed))
    return math.isclose(first, second, rel_tol=1e-9) or (math.isnan(first) and math.isnan(second))
