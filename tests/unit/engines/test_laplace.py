import numpy as np
import pytest
from scipy import stats

from crossbayes.diagnostics.tables.summary import build_summary_table, summarise_fit
from crossbayes.results.reference import QUANTILES
from tests.helpers.studies import run_engine

pytestmark = pytest.mark.laplace

DENSITY = """import numpy as np
from crossbayes.model.parameter import Parameter
parameters = lambda data: {"p": Parameter(lower=0, upper=1), "mu": Parameter()}
log_prior = lambda values, data: -(values["mu"] ** 2) / 2
log_likelihood = lambda values, data: (np.log(values["p"]) + 4 * np.log1p(-values["p"]))[:, None]
derive = lambda values, data: {
    "rate": np.exp(values["mu"]),
    "reciprocal": 1 / values["p"],
    "phasor": np.exp(1j * values["mu"]),
}
"""
INDICATOR_DENSITY = """from crossbayes.model.parameter import Parameter
parameters = lambda data: {"mu": Parameter()}
log_prior = lambda values, data: 0.0
log_likelihood = lambda values, data: -((values["mu"][:, None] - 0.5) ** 2) / 2
derive = lambda values, data: {"positive": 1.0 * (values["mu"] > 0)}
"""
LEVELS = list(QUANTILES.values())


@pytest.fixture
def summary(tmp_path):
    (tmp_path / "density.py").write_text(DENSITY)
    return build_summary_table([run_engine("laplace", {}, model=tmp_path)]).set_index("parameter")


def test_bounded_parameter_has_truncated_normal_quantiles(summary):
    mode, sd = 0.2, np.sqrt(0.2 * 0.8 / 5)
    expected = stats.truncnorm(-mode / sd, (1 - mode) / sd, mode, sd).ppf(LEVELS)
    assert summary.loc["p", list(QUANTILES)].tolist() == pytest.approx(expected, abs=0.015)
    assert summary.loc["p", "q2.5"] > 0
    assert summary.loc["p", ["mean", "sd"]].tolist() == pytest.approx([mode, sd], abs=1e-5)


def test_derived_quantity_has_transformed_quantiles(summary):
    expected = stats.lognorm(1).ppf(LEVELS)
    assert summary.loc["rate", list(QUANTILES)].tolist() == pytest.approx(expected, rel=0.1)
    assert summary.loc["rate", ["mean", "sd"]].tolist() == pytest.approx([1, 1], abs=1e-5)


def test_unbounded_parameter_has_exact_normal_quantiles(summary):
    expected = stats.norm.ppf(LEVELS)
    assert summary.loc["mu", list(QUANTILES)].tolist() == pytest.approx(expected, abs=1e-5)


def test_mode_is_reported_although_derived_draws_have_no_mean(summary):
    assert summary.loc["reciprocal", "mean"] == pytest.approx(5, abs=1e-4)
    assert summary.loc["reciprocal", "q2.5"] > 1


def test_complex_derived_quantity_keeps_its_imaginary_part(summary):
    assert summary.loc["phasor_imag", ["mean", "sd"]].tolist() == pytest.approx([0, 1], abs=1e-5)


def test_mean_of_an_indicator_comes_from_the_draws(tmp_path):
    (tmp_path / "density.py").write_text(INDICATOR_DENSITY)
    means = summarise_fit(run_engine("laplace", {}, model=tmp_path)).set_index("parameter")["mean"]
    assert means.to_dict() == pytest.approx({"mu": 0.5, "positive": 0.6915}, abs=0.02)
