"""Chains of a BUGS model start dispersed and valid without a density.py."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit

from tests.helpers.bugs_models import fit_bugs_model
from tests.helpers.censored_datasets import assert_samples

pytestmark = pytest.mark.r

TWO_MODES = "model { mu ~ dnorm(2, 0.04)\n for (i in 1:N) { y[i] ~ dnorm(mu * mu, 1) } }"
TWO_MODES_DATA = {"N": 20, "y": np.linspace(7.4, 10.4, 20)}


def compute_rhat(draws):
    return array_stats.rhat(draws.values, chain_axis=0, draw_axis=1)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.jags
def test_chains_find_both_modes(tmp_path, seed):
    draws = fit_bugs_model(tmp_path, TWO_MODES_DATA, TWO_MODES, seed=seed, iterations=700).draws
    assert set(np.sign(draws["mu"].mean(axis=1))) == {-1, 1}
    assert compute_rhat(draws).max() > 1.3


@pytest.mark.jags
def test_starts_depend_on_neither_threads_nor_later_chains(tmp_path):
    settings = {"iterations": 10, "burn_in": 0}
    four_chains = fit_bugs_model(tmp_path, TWO_MODES_DATA, TWO_MODES, **settings).draws["mu"]
    two_chains = fit_bugs_model(
        tmp_path, TWO_MODES_DATA, TWO_MODES, threads=2, chains=2, **settings
    ).draws["mu"]
    assert np.array_equal(four_chains[:2], two_chains)


@pytest.mark.jags
def test_starts_do_not_saturate_link_under_vague_priors(tmp_path):
    model = """model {
      for (j in 1:2) { b[j] ~ dnorm(0, 1.0E-6) }
      tau ~ dgamma(0.001, 0.001)
      for (i in 1:N) {
        logit(p[i]) <- b[1] + b[2] * x[i]
        passed[i] ~ dbern(p[i])
        log(rate[i]) <- b[1] + b[2] * x[i]
        count[i] ~ dpois(rate[i])
        y[i] ~ dnorm(0, tau)
      }
    }"""
    rng, x = np.random.default_rng(1), np.linspace(-5000, 5000, 40)
    data = {"N": 40, "x": x, "passed": rng.binomial(1, expit(x / 4000)), "y": rng.normal(0, 50, 40)}
    data["count"] = rng.poisson(np.exp(x / 4000))
    result = fit_bugs_model(tmp_path, data, model, study={"parameters": ["b", "tau"]})
    shape, rate = 20.001, 0.001 + (data["y"] ** 2).sum() / 2
    assert_samples(result.draws, {"tau": (shape / rate, shape**0.5 / rate)})
    assert compute_rhat(result.draws).max() < 1.02
    assert result.record.warnings == []


@pytest.mark.jags
def test_every_kind_of_node_gets_a_valid_start(tmp_path):
    model = """var b[2], precision[2, 2], weight[3];
    data { for (i in 1:3) { alpha[i] <- i } }
    model {
      b[] ~ dmnorm(zero[], precision[, ])
      precision[, ] ~ dwish(scale[, ], 3)
      weight[] ~ ddirch(alpha[])
      group ~ dcat(weight[])
      effect[1] <- 0
      for (j in 2:3) { effect[j] ~ dt(effect[j - 1], 1.0E-6, 3) T(effect[j - 1], ) }
      limit ~ dunif(0, 10)
      bounded ~ dunif(0, limit)
      size ~ dpois(12) T(1, )
      caught ~ dbin(0.5, size)
      share ~ dbeta(0.001, 0.001) T(0.01, 0.99)
      for (i in 1:3) {
        time[i] ~ dweib(2, share)
        late[i] ~ dinterval(time[i], 3)
      }
    }"""
    data = {"zero": np.zeros(2), "scale": np.eye(2), "bounded": 4.9, "caught": 11}
    data |= {"time": np.array([1, 2, np.nan]), "late": np.array([0, 0, 1])}
    result = fit_bugs_model(tmp_path, data, model)
    assert result.record.warnings == []
    log_ratio = np.log(10 / 4.9)
    mean, square = 5.1 / log_ratio, (100 - 4.9**2) / 2 / log_ratio
    assert_samples(result.draws, {"limit": (mean, (square - mean**2) ** 0.5), "size": (17, 6**0.5)})


@pytest.mark.jags
def test_a_node_without_a_dispersed_start_is_reported(tmp_path):
    model = "model { x ~ dhyper(5, 4, 3, 1)\n mu ~ dnorm(0, 1)\n y ~ dnorm(x + mu, 1) }"
    [warning] = fit_bugs_model(tmp_path, {"y": 2.0}, model, iterations=600).record.warnings
    assert warning.startswith("No valid dispersed start was found for x, so")


@pytest.mark.slow
@pytest.mark.nimble
def test_nimble_starts_dispersed_under_vague_priors_and_reports_its_warning(tmp_path):
    model = """data {
      offset <- round(2.5) * step(0)
      for (i in 2:1) { offset <- 0 }
    }
    model {
      mu ~ dnorm(0, 1.0E-6)
      tau ~ dgamma(0.001, 0.001)
      for (i in 1:N) { y[i] ~ dnorm(mu * mu, 1) }
      for (i in 1:N) { z[i] ~ dnorm(0, 1 / sqrt(1 / tau)^2) }
      half ~ dnorm(0, 1) I(0, )
      rounded <- round(step(half) * 0.5 - offset)
      height <- dgamma(half, 2, 3)
      density <- height * pgamma(half, 2, 3) * pexp(half, 3)
    }"""
    z = np.linspace(-2, 2, 20)
    result = fit_bugs_model(tmp_path, TWO_MODES_DATA | {"z": z}, model, "nimble")
    assert set(np.round(result.draws["mu"].mean(axis=1))) == {-3, 3}
    shape, rate = 10.001, 0.001 + (z**2).sum() / 2
    assert_samples(result.draws, {"tau": (shape / rate, shape**0.5 / rate)})
    assert (result.all_draws["rounded"] == -2).all()
    [warning] = result.record.warnings
    assert "deterministic assignment" in warning
    # Compiled, these functions take a rate, as in JAGS.
    half, gamma = result.draws["half"], stats.gamma(2, scale=1 / 3)
    expected = gamma.pdf(half) * gamma.cdf(half) * -np.expm1(-3 * half)
    np.testing.assert_allclose(result.draws["density"], expected)
