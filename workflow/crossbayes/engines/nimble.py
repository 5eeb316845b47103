"""NIMBLE's default samplers, through R."""

from functools import partial
from pathlib import Path

from crossbayes.engines.shared.contract import Engine, Run, Task
from crossbayes.engines.shared.r.installation import describe_missing_r_packages, get_r_versions
from crossbayes.utils.files import hash_text

SCRIPT = Path(__file__).with_name("nimble.R")


def sample(task: Task) -> Run:
    import numpy as np

    from crossbayes.engines.shared.bugs import runner
    from crossbayes.engines.shared.bugs.dialects import translate_for_nimble

    inputs = runner.build_bugs_inputs(task)
    source, data = inputs.source, inputs.data
    # Only data that determine the graph are constants, so datasets of one shape compile once.
    constants = [name for name in data if name in source.structural - source.stochastic]
    shapes = [
        (name, array.shape, (array if name in constants else np.isnan(array)).tobytes())
        for name, array in data.items()
    ]
    return runner.run_bugs_script(
        SCRIPT,
        task,
        inputs,
        model=translate_for_nimble(task.file, source),
        key=hash_text(source.text, inputs.monitors, shapes),
        constants=constants,
        indexed=sorted(source.indexed),
    )


ENGINE = Engine(
    sample,
    model_file="model.bug",
    language="jags",
    hooks=("bugs",),
    start_seconds=25,
    missing=partial(describe_missing_r_packages, "nimble", "jsonlite"),
    versions=partial(get_r_versions, "nimble"),
)
