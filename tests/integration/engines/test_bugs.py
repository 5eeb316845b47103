"""User-written BUGS files in JAGS and NIMBLE."""

import os
import tempfile

import numpy as np
import pytest

from crossbayes.data.dataset import COUNTED_KEY
from crossbayes.engines import jags
from crossbayes.engines.shared.bugs import runner
from crossbayes.engines.shared.r import worker
from crossbayes.utils.errors import FitError
from tests.helpers.bugs_models import (
    NORMAL_DATA,
    UNCOMPILED_ENGINE_CASES,
    fit_bugs_model,
)
from tests.helpers.censored_datasets import CASES, Y, assert_samples, compute_case_moments
from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import load_dataset, load_example, run_engine

pytestmark = pytest.mark.r

PORT = """model {
  beta[1:k] ~ dmnorm(beta_prior_mean[1:k], beta_prior_precision[1:k, 1:k])
  tau ~ dgamma(tau_shape, tau_rate)
  for (i in 1:n) {
    y_latent[i] ~ dnorm(inprod(X[i, 1:k], beta[1:k]), tau)
    inside[i] ~ dinterval(y_latent[i], bounds[i, 1:2])
  }
}
"""
SCALAR_PORT = """model {
  beta0 ~ dnorm(0, 0.01); beta1 ~ dnorm(0, 0.01)
  p ~ dgamma(1, 0.1)
  sigma <- 1 / sqrt(p)
  for (i in 1:n) {
    lower[i] <- beta0 + beta1 * X[i, 2]  # a computed node whose name is also in the data
    y_latent[i] ~ dnorm(lower[i], p)
    uncensored[i] ~ dinterval(y_latent[i], 0.5)
  }
}
"""


def fit_port(tmp_path, text, data, engine="jags", **settings):
    (tmp_path / "port.bug").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run_engine(
        {"engine": engine, "model_file": str(tmp_path / "port.bug")}, data, **settings
    )


@pytest.mark.parametrize("case", ["base", "mirrored", "intervals", "centred_prior"])
@pytest.mark.jags
def test_textbook_port_matches_quadrature(tmp_path, case):
    assert_samples(fit_port(tmp_path, PORT, CASES[case]).draws, compute_case_moments(case))


@pytest.mark.jags
def test_port_with_scalar_coefficients_matches_quadrature(tmp_path):
    assert_samples(
        fit_port(tmp_path, SCALAR_PORT, CASES["base"]).draws, compute_case_moments("base")
    )


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PORT.replace("\n", "\r\n").encode(),
        ("# Müller's τ ~ y\n" + PORT.strip()).encode("cp1252", errors="replace"),
        PORT.replace("\n", "\r").encode(),
    ],
)
@pytest.mark.jags
def test_encoding_and_line_endings_do_not_change_draws(tmp_path, content):
    expected, actual = (
        fit_port(tmp_path, t, CASES["base"], iterations=510) for t in (PORT, content)
    )
    assert np.array_equal(expected.draws.values, actual.draws.values)


@pytest.mark.parametrize(
    ("name", "moments"),
    [
        ("wrong_side", {"beta0": (-1.932819, 0.4708624), "tau": (1.265361, 0.1819693)}),
        pytest.param(
            "limit_as_value",
            {"beta0": (-2.496694, 0.4668771), "tau": (1.163134, 0.1675736)},
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.jags
def test_common_mistakes_have_expected_posteriors(name, moments):
    study = load_example("common_mistakes")
    [plan] = [plan for plan in study.fits if plan.name == name]
    data = load_dataset(study).data
    assert_samples(
        run_engine({"engine": plan.engine, "model_file": plan.file}, data).draws, moments
    )


@pytest.mark.parametrize("engine", UNCOMPILED_ENGINE_CASES)
def test_parameter_named_like_data_is_rejected(tmp_path, engine):
    port = PORT.replace("  tau ~", "  tau_rate ~ dexp(tau_shape)\n  tau ~")
    with pytest.raises(FitError, match=r"port\.bug gives 'tau_rate' a distribution"):
        fit_port(tmp_path, port, CASES["base"], engine)
    with pytest.raises(FitError, match="gives 'mu' a distribution"):
        fit_bugs_model(tmp_path, NORMAL_DATA | {"mu": 1.0}, engine=engine)


@pytest.mark.jags
def test_dinterval_on_complete_column_is_rejected(tmp_path):
    with pytest.raises(FitError, match=r"censors 'y' with dinterval.*Use 'y_latent'"):
        fit_port(tmp_path, SCALAR_PORT.replace("y_latent", "y"), CASES["base"])


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("tau ~ dgamma(", "tau ~ ~ dgamma(", r"(?s)port\.bug: .*syntax error on line 3"),
        ("tau_rate", "rate", r"(?s)port\.bug: .*line 3.*Unknown variable rate.*named .*tau_rate"),
        ("dnorm", "dnormal", r"(?s)port\.bug: .*line 5.*Unknown distribution: dnormal"),
    ],
)
@pytest.mark.jags
def test_jags_errors_name_file_and_line(tmp_path, original, replacement, message):
    with pytest.raises(FitError, match=message):
        fit_port(tmp_path, PORT.replace(original, replacement), CASES["base"])


@pytest.mark.slow
@pytest.mark.nimble
def test_nimble_rejects_undefined_name(tmp_path):
    with pytest.raises(FitError, match="Unknown variable rate"):
        fit_port(tmp_path, PORT.replace("tau_rate", "rate"), CASES["base"], "nimble")


@pytest.mark.parametrize("engine", mark_engines("jags", "nimble"))
def test_model_without_hooks_reports_unobserved_nodes(tmp_path, engine):
    draws = fit_bugs_model(tmp_path, engine=engine).draws
    assert set(draws.names) == {"mu", "scaled", "b[2,1]", "b[1,3]", "y[3]"}
    assert_samples(draws, {"mu": (2, 12**-0.5), "y[3]": (2, 3**-0.5)})
    np.testing.assert_allclose(draws["b[1,3]"], 2 * draws["mu"])
    np.testing.assert_allclose(draws["scaled"], np.exp(draws["mu"]))
    assert [path.name for path in tmp_path.iterdir()] == ["model.bug"]


@pytest.mark.jags
def test_row_count_is_not_treated_as_observation(tmp_path):
    model = "model { rate ~ dexp(0.1); N ~ dpois(rate); for (i in 1:4) { y[i] ~ dnorm(N, 1) } }"
    with pytest.raises(FitError, match="gives 'N' a distribution"):
        fit_bugs_model(tmp_path, NORMAL_DATA | {COUNTED_KEY: ["N"]}, model)
    assert_samples(fit_bugs_model(tmp_path, text=model).draws, {"rate": (5 / 1.1, 5**0.5 / 1.1)})


@pytest.mark.jags
def test_latent_values_get_starts_without_hooks(tmp_path):
    model = """model {
      mu ~ dnorm(0, 1.0E-4)
      for (i in 1:10) { t[i] ~ dnorm(mu, 1)
        late[i] ~ dinterval(t[i], limit[i]) }
    }"""
    data = {"t": np.where(Y > 3, np.nan, Y), "late": Y > 3, "limit": np.full(10, 3.0)}
    draws = fit_bugs_model(tmp_path, data, model).draws
    assert draws.names == ("mu", "t[8]", "t[9]", "t[10]")
    assert draws.values[:, :, 1:].min() > 3


@pytest.mark.jags
def test_monitors_above_max_values_are_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "MAX_VALUES", 50_000)
    with pytest.raises(FitError, match="'b' has 6: name fewer nodes"):
        fit_bugs_model(tmp_path)
    assert fit_bugs_model(tmp_path, study={"parameters": ["mu"]}).draws.names == ("mu",)


@pytest.mark.jags
def test_r_worker_is_reused_and_restarted_after_exit(tmp_path, monkeypatch):
    worker.stop_worker(jags.SCRIPT)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def run_base_fit():
        values = run_engine("jags", CASES["base"]).draws.values
        return values, worker._workers[os.getpid(), jags.SCRIPT]

    (draws, first), (_, second) = run_base_fit(), run_base_fit()
    assert second is first
    first.kill()
    first.wait()
    assert np.array_equal(run_base_fit()[0], draws)
    assert not list(tmp_path.iterdir())
