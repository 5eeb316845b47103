import shutil
from functools import cache
from pathlib import Path

import arviz as az
from cmdstanpy import CmdStanModel

from benchmarks.baselines import BURN_IN, ITERATIONS
from crossbayes.engines.stan import read_elapsed_seconds
from crossbayes.utils.files import get_cache_directory


@cache
def compile_model():
    source = get_cache_directory("textbook") / "tobit.stan"
    shutil.copy2(Path(__file__).with_name("tobit.stan"), source)
    return CmdStanModel(stan_file=source)


def fit(X, y, lower_limit, seed, chains=4, cores=1):
    observed = y > lower_limit
    data = {
        "n_observed": observed.sum(),
        "n_censored": (~observed).sum(),
        "k": X.shape[1],
        "X_observed": X[observed],
        "X_censored": X[~observed],
        "y": y[observed],
        "limit": lower_limit,
    }
    draws = compile_model().sample(
        data,
        chains=chains,
        parallel_chains=cores,
        seed=seed,
        iter_warmup=BURN_IN,
        iter_sampling=ITERATIONS - BURN_IN,
        show_progress=False,
    )
    tree = az.from_cmdstanpy(draws)
    consoles = [Path(file).read_text() for file in draws.stdout_files]
    tree.attrs["sampling_seconds"] = sum(map(read_elapsed_seconds, consoles))
    return tree
