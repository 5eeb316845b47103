"""Stan's NUTS, through CmdStanPy."""

from functools import partial
from pathlib import Path

from crossbayes.engines.shared.contract import NutsOptions, Run, Stopwatch, Task
from crossbayes.engines.shared.stan import cmdstan

STAT_COLUMNS = {"diverging": "divergent__", "energy": "energy__", "tree_depth": "treedepth__"}


def sample(task: Task) -> Run:
    from crossbayes.engines.shared.stan.output import StanTable, get_sampling_warnings
    from crossbayes.engines.shared.stan.stan_density import open_log_density

    compiling, sampling, options = Stopwatch(), task.sampling, task.options
    with compiling.measure_time():
        program = cmdstan.compile_program(task.file)
    # CmdStan seeds `transformed data` with the seed alone, and a chain with the seed and its id.
    seed, chain_ids = task.seeds[0], list(range(1, sampling.chains + 1))
    with program.write_data(task.data) as data_file, cmdstan.translate_stan_errors():
        fit = program.model.sample(
            str(data_file),
            chains=sampling.chains,
            parallel_chains=task.threads,
            seed=seed,
            chain_ids=chain_ids,
            iter_warmup=sampling.burn_in,
            iter_sampling=sampling.after_burn_in,
            adapt_engaged=sampling.burn_in > 0,
            thin=sampling.thin,
            adapt_delta=options.target_accept if sampling.burn_in else None,
            max_treedepth=options.max_tree_depth,
            sig_figs=cmdstan.DOUBLE_PRECISION_DIGITS,
            refresh=sampling.iterations,
            show_progress=False,
            output_dir=data_file.parent,
        )
        table = StanTable.from_csv(Path(fit.csv_files[0]), fit.draws().swapaxes(0, 1))
        stats = {name: fit.method_variables()[column].T for name, column in STAT_COLUMNS.items()}
        consoles = [Path(file).read_text(errors="replace") for file in fit.stdout_files or []]
    stats["diverging"] = stats["diverging"] > 0
    stats["reached_max_treedepth"] = stats["tree_depth"] >= options.max_tree_depth
    variables = table.extract_variables(table.values)
    return Run(
        variables,
        stats,
        compiling.seconds,
        sum(map(read_elapsed_seconds, consoles)),
        open_log_density=partial(open_log_density, task, table, seed),
        warnings=[*program.warnings, *get_sampling_warnings(consoles, task.file.name)],
        settings={"chain_seeds": [seed] * sampling.chains, "chain_ids": chain_ids},
        sampled_names=program.list_sampled_names(variables),
    )


def read_elapsed_seconds(console: str) -> float:
    """Return the total time that Stan printed for a chain. Its resolution is 1 ms."""
    return max(0.001, float(console.split(" seconds (Total)")[0].split()[-1]))


ENGINE = cmdstan.define_engine(sample, options=NutsOptions, start_seconds=20)
