"""Small posteriors with known answers, and fits made from arrays of draws."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from crossbayes.comparison.verdict.agreement import build_agreement_table
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.model.hooks import DensityHooks
from crossbayes.model.parameter import Parameter
from crossbayes.model.posterior import Posterior
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.results.reference import Reference
from tests.helpers.studies import build_study, load_dataset


def make_posterior(log_likelihood, derive=None, guess=None, **parameters):
    """`log_likelihood` and `derive` take the parameters by name. The prior is flat."""
    density = DensityHooks(
        parameters=lambda data: parameters,
        log_prior=lambda values, data: 0.0,
        log_likelihood=lambda values, data: log_likelihood(**values)[:, None],
        derive=derive and (lambda values, data: derive(**values)),
        guess=guess and (lambda data: guess),
    )
    return Posterior(density, {})


def make_normal_posterior(root, mean=0.0):
    """Return the normal posterior of x[1], x[2], ..., with the covariance root @ root.T."""
    inverse = np.linalg.inv(root)
    return make_posterior(
        lambda x: -0.5 * (((x - mean) @ inverse.T) ** 2).sum(axis=1), x=Parameter((len(root),))
    )


def make_ar1_cholesky(size, rho):
    return np.linalg.cholesky(rho ** np.abs(np.subtract.outer(range(size), range(size))))


def simulate_ar1_chains(seed, size, length=2_000, chains=4, autocorrelation=0.0):
    """Return stationary standard normal AR(1) chains, as (chain, draw, size)."""
    shocks = np.random.default_rng(seed).standard_normal((chains, length, size))
    shocks[:, 1:] *= np.sqrt(1 - autocorrelation**2)
    return lfilter([1], [1, -autocorrelation], shocks, axis=1)


def make_fit(name, stats=None, extras=None, kind="mcmc", **variables):
    draws = Draws.from_variables(variables, stats)
    return Fit(name, Record(engine="given", kind=kind), draws, extras=extras or {})


def compute_verdicts(fits, posterior=None, reference=None, reference_name=None):
    reference = reference or Reference()
    summary = build_summary_table([fit for fit in fits if not fit.failed])
    table = build_agreement_table(fits, summary, posterior, reference, reference_name)
    return table.set_index("fit")


def make_study(fits, model="tobit", **settings):
    """Return a validated study and its data, which by default are those of the default study."""
    if model == "tobit":
        priors = {"beta": {"mean": 0, "sd": 10}, "tau": {"shape": 1, "rate": 0.1}}
        settings = {"data": {"simulate": {}}, "priors": priors} | settings
    study = build_study(fits, Path(__file__).parent, **{"model": model, "seed": 20} | settings)
    return study, load_dataset(study).data
