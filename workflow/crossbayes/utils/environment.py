"""The environment variables under which jobs run."""

import os
import sys
from pathlib import Path

from crossbayes.utils.files import get_cache_directory, hash_text
from crossbayes.utils.hardware import describe_instruction_set

# A sum that is split over threads is rounded differently, so only chains run in parallel.
THREAD_COUNT_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC"),
)


def build_job_environment() -> dict[str, str]:
    """Return the variables of a job, which must be set before NumPy is imported."""
    compile_directory = get_cache_directory("pytensor", hash_text(describe_instruction_set()))
    flags = [f"base_compiledir='{compile_directory}'", os.environ.get("PYTENSOR_FLAGS")]
    return dict.fromkeys(THREAD_COUNT_VARIABLES, "1") | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "JAX_PLATFORMS": "cpu",
        "MPLBACKEND": "agg",
        "PYTENSOR_FLAGS": ",".join(filter(None, flags)),
    }
