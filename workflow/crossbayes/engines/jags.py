"""JAGS with its glm module, through rjags: the `jags` command would write only six digits."""

import re
from functools import cache
from pathlib import Path

from crossbayes.engines.shared.contract import Engine, Run, Task
from crossbayes.engines.shared.r import installation

SCRIPT = Path(__file__).with_name("jags.R")


def sample(task: Task) -> Run:
    from crossbayes.engines.shared.bugs import runner

    return runner.run_bugs_script(SCRIPT, task, runner.build_bugs_inputs(task))


def describe_missing() -> str | None:
    if not installation.find_program("jags"):
        return "it needs JAGS. Put `jags` on PATH, or use the environment in environment.yml"
    return installation.describe_missing_r_packages("rjags", "jsonlite")


@cache
def get_versions() -> dict[str, str]:
    prefix = Path(str(installation.find_program("jags"))).resolve().parent.parent
    files = [*prefix.glob("lib*/pkgconfig/jags.pc"), *prefix.glob("lib/*/pkgconfig/jags.pc")]
    versions = re.findall(r"(?m)^Version: *(\S+)", files[0].read_text()) if files else ["unknown"]
    return {"jags": versions[0], **installation.get_r_versions("rjags")}


ENGINE = Engine(
    sample,
    model_file="model.bug",
    language="jags",
    hooks=("bugs",),
    missing=describe_missing,
    versions=get_versions,
)
