import errno
import os
import signal
import time

import pytest

from crossbayes.simulation import batch_runner
from crossbayes.simulation.batch_runner import run_batch
from crossbayes.utils.errors import FitError, UserError


def raise_fit_error():
    raise FitError("No mode.")


def raise_disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def send_signal(number):
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)  # pytest's handler would print a dump
    os.kill(os.getpid(), number)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (raise_fit_error, "No mode."),
        (lambda: send_signal(signal.SIGSEGV), "SIGSEGV"),
        (lambda: send_signal(signal.SIGKILL), "out of memory"),
        (lambda: os._exit(3), "status 3"),
        (lambda: time.sleep(600), "Timed out"),
    ],
)
def test_failed_replicate_does_not_fail_batch(fault, cause, monkeypatch):
    monkeypatch.setattr(batch_runner, "MIN_COMPILE_SECONDS", 1)
    results, errors = run_batch(lambda n: fault() if n == 3 else n * n, range(1, 6), timeout=1)
    assert results == {1: 1, 2: 4, 4: 16, 5: 25}
    assert list(errors) == [3]
    assert cause in str(errors[3])


def test_batch_runs_in_one_child_process():
    results, _ = run_batch(lambda n: raise_fit_error() if n == 2 else os.getpid(), range(5), None)
    assert len(set(results.values()) - {os.getpid()}) == 1


def test_transient_crash_is_retried(tmp_path):
    def crash_once(number):
        if number == 2 and not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            send_signal(signal.SIGKILL)
        return number

    assert run_batch(crash_once, [1, 2, 3], None) == ({1: 1, 2: 2, 3: 3}, {})


@pytest.mark.parametrize("fault", [raise_fit_error, raise_disk_full])
def test_system_failure_raises_user_error(fault, tmp_path):
    def fail_from_third(number):
        if number == 3:
            (tmp_path / "broken").touch()
        return fault() if (tmp_path / "broken").exists() else number

    with pytest.raises(UserError, match="outside its datasets"):
        run_batch(fail_from_third, range(1, 9), None)


def test_repeated_out_of_memory_raises_user_error():
    with pytest.raises(UserError, match="out of memory"):
        run_batch(lambda _: send_signal(signal.SIGKILL), range(9), None)
