# Fit one model in several engines, and report whether they found the same posterior.

import sys
from pathlib import Path

# Use the library beside this file, not another installed copy.
here = Path(workflow.basedir)
library = here / "workflow" if (here / "workflow" / "crossbayes").is_dir() else here.parent
sys.path.insert(0, str(library))

from crossbayes.pipeline.planning.entry import start_run

options = workflow.config_settings
workflow_run = start_run(options.configfiles, options.config_args, workflow.is_main_process)
options.configfiles = []  # cluster jobs read the run's snapshot, and never the study file
plan = workflow_run.plan
out = plan.layout
JOB = workflow_run.job_command


envvars:
    "CROSSBAYES_SNAPSHOT",


rule all:
    input:
        plan.targets,
    localrule: True


if plan.settings.replicates:

    include: "workflow/rules/simulation.smk"

else:

    include: "workflow/rules/data.smk"
    include: "workflow/rules/fit.smk"
    include: "workflow/rules/analysis.smk"
    include: "workflow/rules/report.smk"


onstart:
    workflow_run.stop_orphaned_jobs()


onsuccess:
    workflow_run.finish_run()


onerror:
    workflow_run.explain_failure()
