"""Run an engine in a child process, so that a crash or a hang fails only that call."""

import errno
import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from crossbayes.utils.errors import FitError, UserError
from crossbayes.utils.path_redaction import remove_absolute_paths

RESOURCE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM)


class ResourceExhaustedError(FitError):
    """A failure that indicates exhausted memory or disk space."""


class FitTimeoutError(FitError):
    """The fit was stopped at its `timeout`."""


class IsolatedWorker[A, T](AbstractContextManager):
    """Runs `action` in a persistent child process, which is restarted after it exits."""

    def __init__(self, action: Callable[[A], T]) -> None:
        self.action = action
        self._worker: tuple[BaseProcess, Connection] | None = None

    def call(self, argument: A, timeout: float | None = None) -> T:
        """Return `action(argument)`. A failure raises FitError, and its traceback is logged."""
        child, pipe = self._worker = self._worker or self._start_child()
        try:
            pipe.send(argument)
            if not pipe.poll(timeout):
                self._stop_child()
                raise FitTimeoutError(f"Timed out after {timeout:g} s. Raise this fit's `timeout`.")
            result, failure = pipe.recv()
        except EOFError, ConnectionError:
            child.join()
            self._worker = None
            raise _make_crash_error(child.exitcode or 0) from None
        if failure:
            raise failure
        return result

    def __exit__(self, *exception_info: object) -> None:
        self._stop_child()

    def _start_child(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("fork")
        parent_pipe, child_pipe = context.Pipe()
        child = context.Process(target=_serve_requests, args=(self.action, child_pipe, parent_pipe))
        child.start()
        child_pipe.close()
        return child, parent_pipe

    def _stop_child(self) -> None:
        if self._worker:
            kill_tree(self._worker[0].pid)
            self._worker[0].join()
            self._worker = None


def run_isolated[T](action: Callable[[], T], timeout: float | None = None) -> T:
    with IsolatedWorker(lambda _: action()) as child:
        return child.call(None, timeout)


def kill_tree(pid: int | None) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        processes = [root, *root.children(recursive=True)]
        # Kill a parent first so that it starts no more children, unless it is this process.
        for process in processes[::-1] if pid == os.getpid() else processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _serve_requests(action: Callable, pipe: Connection, parent_pipe: Connection) -> None:
    parent_pipe.close()  # so that this process gets EOF, and exits, when the parent exits
    with suppress(EOFError, ConnectionError):
        while True:
            argument = pipe.recv()
            try:
                pipe.send((action(argument), None))
            except Exception as error:
                with suppress(OSError):  # the log may be on the disk that is full
                    traceback.print_exc()
                pipe.send((None, _to_fit_error(error)))


def _to_fit_error(error: Exception) -> FitError:
    text = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    message = remove_absolute_paths(text).strip()[:2000]
    is_exhausted = isinstance(error, MemoryError) or getattr(error, "errno", 0) in RESOURCE_ERRNOS
    return ResourceExhaustedError(message) if is_exhausted else FitError(message)


def _make_crash_error(status: int) -> FitError:
    if status >= 0:
        return FitError(f"The engine exited with status {status} and gave no draws.")
    if status == -signal.SIGKILL:
        hint = "It may have run out of memory."
        return ResourceExhaustedError("The engine was stopped by SIGKILL.", hint)
    return FitError(f"The engine was stopped by {signal.Signals(-status).name}.")
