"""Run one of Stan's approximations, which return a single sample instead of chains."""

from pathlib import Path
from typing import Any

import numpy as np

from crossbayes.engines.shared.contract import Run, Stopwatch, Task
from crossbayes.engines.shared.stan import cmdstan
from crossbayes.engines.shared.stan.output import APPROXIMATION_WARNING, StanTable


def run_approximation(task: Task, method: str, columns: tuple[str, str], **settings: Any) -> Run:
    """Call CmdStanPy's `method`. `columns` names its posterior and approximate log densities."""
    compiling, running = Stopwatch(), Stopwatch()
    with compiling.measure_time():
        program = cmdstan.compile_program(task.file)
    with program.write_data(task.data) as data_file, cmdstan.translate_stan_errors():
        settings |= {"sig_figs": cmdstan.DOUBLE_PRECISION_DIGITS, "output_dir": data_file.parent}
        with running.measure_time():
            fit = getattr(program.model, method)(str(data_file), seed=task.seeds[0], **settings)
        values = fit.variational_sample if method == "variational" else fit.draws()
        table = StanTable.from_csv(Path(fit.csv_file), values)
        variables = table.extract_variables(table.values)
        console = Path(fit.stdout_file).read_text(errors="replace")
    log_p, log_q = (values[:, fit.column_names.index(name)] for name in columns)
    # Stan returns fewer draws than requested if a part of the algorithm failed.
    chains = task.sampling.chains
    kept = min(task.sampling.kept, len(values) // chains)

    def split_into_chains(draws: np.ndarray) -> np.ndarray:
        return draws[: chains * kept].reshape(kept, chains, *draws.shape[1:]).swapaxes(0, 1)

    variables = {name: split_into_chains(draws) for name, draws in variables.items()}
    stats = {"log_weight": split_into_chains(log_p - log_q)}
    warnings = [*program.warnings, *APPROXIMATION_WARNING.findall(console)]
    seconds, sampled = (compiling.seconds, running.seconds), program.list_sampled_names(variables)
    return Run(variables, stats, *seconds, warnings=warnings, sampled_names=sampled)
