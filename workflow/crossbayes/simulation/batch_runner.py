"""Run a batch of replicates, recording dataset failures and raising on system failures."""

import time
from collections.abc import Callable, Sequence

from crossbayes.simulation.batches import DEFAULT_TIMEOUT
from crossbayes.utils.child_process import IsolatedWorker, ResourceExhaustedError
from crossbayes.utils.errors import FitError, UserError

MIN_COMPILE_SECONDS = 20  # about twice the time to compile for a new data shape
MAX_RESOURCE_FAILURES = 3


def run_batch[T](
    action: Callable[[int], T], replicates: Sequence[int], timeout: float | None
) -> tuple[dict[int, T], dict[int, FitError]]:
    """Return the results and the errors by replicate. Raise UserError on a system failure."""
    results: dict[int, T] = {}
    errors: dict[int, FitError] = {}
    timeout, max_seconds, exhausted_count = timeout or DEFAULT_TIMEOUT, 0.0, 0

    def compute_timeout() -> float:
        """Add time to start the engine or compile, which `timeout` excludes."""
        allowance = MIN_COMPILE_SECONDS + 4 * max_seconds if results else max(120, 5 * timeout)
        return round(timeout + allowance)

    with IsolatedWorker(action) as worker:
        # A retry has the same seed, so it recovers from a transient error without selecting data.
        pending, is_first_pass = list(replicates), True
        while pending:
            for replicate in pending:
                start = time.perf_counter()
                try:
                    results[replicate] = worker.call(replicate, compute_timeout())
                except FitError as error:
                    print(f"Replicate {replicate}: {error}", flush=True)
                    errors[replicate] = error
                    is_exhausted = isinstance(error, ResourceExhaustedError)
                    exhausted_count = exhausted_count + 1 if is_exhausted else 0
                    if exhausted_count == MAX_RESOURCE_FAILURES:
                        raise _make_system_error(error) from None
                else:
                    errors.pop(replicate, None)
                    max_seconds, exhausted_count = max(max_seconds, time.perf_counter() - start), 0
            pending = list(errors) if is_first_pass or len(errors) < len(pending) else []
            is_first_pass = False
        if errors and results:
            # If a replicate that succeeded earlier fails now, the cause is not the datasets.
            try:
                worker.call(min(results), compute_timeout())
            except FitError as error:
                raise _make_system_error(error) from None
    return results, errors


def _make_system_error(error: FitError) -> UserError:
    return UserError(
        f"A batch failed for a cause outside its datasets: {error}\n"
        "Free some disk space or memory, and run the study again. Finished batches are kept."
    )
