import pymc as pm

from benchmarks.baselines import BURN_IN, ITERATIONS


def fit(X, y, lower_limit, seed, chains=4, cores=1):
    with pm.Model():
        beta = pm.Normal("beta", 0, 10, shape=X.shape[1])
        tau = pm.Gamma("tau", alpha=1, beta=0.1)
        sigma = pm.Deterministic("sigma", tau**-0.5)
        latent = pm.Normal.dist(X @ beta, sigma)
        pm.Censored("y", latent, lower=lower_limit, upper=None, observed=y)
        tree = pm.sample(
            ITERATIONS - BURN_IN,
            tune=BURN_IN,
            chains=chains,
            cores=cores,
            random_seed=seed,
            nuts_sampler="pymc",  # what `pip install pymc` gives
            progressbar=False,
        )
    tree.attrs["sampling_seconds"] = tree["posterior"].attrs["sampling_time"] * min(cores, chains)
    return tree
