"""Run one fit under a timeout, from a process that may have threads.

`run_isolated` forks, which can deadlock once JAX or a notebook kernel has started threads. It is
therefore called in a new interpreter. Multiprocessing's `spawn` would rerun the caller's script.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from crossbayes.config.fit_plan import FitPlan
from crossbayes.data.dataset import Data
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.loader import ModelSpec
from crossbayes.results.fit import Fit
from crossbayes.utils.child_process import kill_tree, run_isolated
from crossbayes.utils.errors import FitError
from crossbayes.utils.install_paths import PACKAGE_DIRECTORY

REQUEST_FILE, RESPONSE_FILE, LOG_FILE = "request.pickle", "response.pickle", "fit.log"


def run_fit_with_timeout(
    plan: FitPlan, model: ModelSpec, data: Data, seed: int, timeout_seconds: float
) -> Fit:
    """Raise FitError if the fit fails, or takes over `timeout_seconds`, compilation included."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory_name:
        directory = Path(directory_name)
        with (directory / REQUEST_FILE).open("wb") as request:
            pickle.dump((plan, model.directory, data, seed, timeout_seconds), request)
        # With TMPDIR, the temporary files of a killed engine are removed with the directory.
        python_path = os.pathsep.join([str(PACKAGE_DIRECTORY.parent), *map(str, sys.path)])
        environment = os.environ | {"PYTHONPATH": python_path, "TMPDIR": directory_name}
        command = [sys.executable, "-P", "-m", __name__, directory_name]
        with (
            (directory / LOG_FILE).open("wb") as log,
            subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
        ):
            try:
                process.wait()
            finally:
                if process.returncode is None:
                    kill_tree(process.pid)
        if process.returncode:
            log_tail = (directory / LOG_FILE).read_text(errors="replace")[-500:]
            raise FitError(f"The fit exited with status {process.returncode}.\n{log_tail}".strip())
        response = pickle.loads((directory / RESPONSE_FILE).read_bytes())
    if isinstance(response, FitError):
        raise response
    return response


def _serve_request(directory: Path) -> None:
    with (directory / REQUEST_FILE).open("rb") as request:
        plan, model_directory, data, seed, timeout_seconds = pickle.load(request)
    response: Fit | FitError
    try:
        response = run_isolated(
            lambda: run_fit(plan, ModelSpec(model_directory), data, seed), timeout_seconds
        )
    except FitError as error:
        response = error
    (directory / RESPONSE_FILE).write_bytes(pickle.dumps(response))


if __name__ == "__main__":
    _serve_request(Path(sys.argv[1]))
