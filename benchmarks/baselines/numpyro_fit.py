import time

import arviz as az
import jax
import numpyro
import numpyro.distributions as dist
from jax.scipy.stats import norm
from numpyro.infer import MCMC, NUTS

from benchmarks.baselines import BURN_IN, ITERATIONS

numpyro.enable_x64()
compile_events: list[tuple[float, float]] = []  # (end time, seconds)


def record_compile_event(event, duration_secs, **_):
    if event.startswith("/jax/core/compile"):
        compile_events.append((time.perf_counter(), duration_secs))


jax.monitoring.register_event_duration_secs_listener(record_compile_event)


def model(X_observed, y, X_censored, limit):
    beta = numpyro.sample("beta", dist.Normal(0, 10).expand([X_observed.shape[1]]))
    tau = numpyro.sample("tau", dist.Gamma(1, 0.1))
    sigma = numpyro.deterministic("sigma", tau**-0.5)
    numpyro.sample("y", dist.Normal(X_observed @ beta, sigma), obs=y)
    numpyro.factor("censored", norm.logcdf(limit, X_censored @ beta, sigma))


def fit(X, y, lower_limit, seed, chains=4, cores=1):
    observed = y > lower_limit
    mcmc = MCMC(
        NUTS(model),
        num_warmup=BURN_IN,
        num_samples=ITERATIONS - BURN_IN,
        num_chains=chains,
        chain_method="sequential",
        progress_bar=False,
    )
    compile_events.clear()
    start = time.perf_counter()
    mcmc.run(jax.random.key(seed), X[observed], y[observed], X[~observed], lower_limit)
    jax.block_until_ready(mcmc.get_samples())
    seconds = time.perf_counter() - start - sum_compile_seconds()
    tree = az.from_numpyro(mcmc)
    tree.attrs["sampling_seconds"] = seconds
    return tree


def sum_compile_seconds():
    """Sum JAX's tracing, lowering and compile events, counting nested spans once."""
    total, covered_from = 0.0, float("inf")
    for end, seconds in sorted(compile_events, reverse=True):
        total += max(0.0, min(end, covered_from) - (end - seconds))
        covered_from = min(covered_from, end - seconds)
    return total
