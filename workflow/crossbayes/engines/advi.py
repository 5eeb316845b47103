"""Stan's automatic differentiation variational inference: a normal on the unconstrained scale."""

from typing import Literal

from crossbayes.config.schema import Count, Positive, Settings
from crossbayes.engines.shared.contract import Run, Task
from crossbayes.engines.shared.stan import cmdstan


class AdviOptions(Settings):
    algorithm: Literal["meanfield", "fullrank"] = "meanfield"
    """`meanfield` takes the parameters as independent, and `fullrank` fits their correlations."""
    gradient_draws: Count = 1
    """Draws behind each step's gradient. More make the result less noisy."""
    tolerance: Positive = 0.01
    """The search stops when the ELBO changes by less than this share."""
    max_steps: Count = 10_000
    """The search stops here in any case."""


def sample(task: Task) -> Run:
    from crossbayes.engines.shared.stan.approximation import run_approximation

    options = task.options
    return run_approximation(
        task,
        "variational",
        ("log_p__", "log_g__"),
        algorithm=options.algorithm,
        grad_samples=options.gradient_draws,
        tol_rel_obj=options.tolerance,
        iter=options.max_steps,
        draws=task.sampling.chains * task.sampling.kept,
        # An ELBO near zero never meets a relative tolerance. The verdict measures the error.
        require_converged=False,
    )


ENGINE = cmdstan.define_engine(sample, kind="approximation", options=AdviOptions)
