import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

from crossbayes.diagnostics.tables.summary import build_summary_table, tabulate_estimates
from crossbayes.diagnostics.tables.undefined_moments import mark_undefined_moments
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

NORMAL_SCORES = np.linspace(-6, 6, 2001)


def summarise_samples(distribution, draw_count=1000, autocorrelation=0.0, sample_count=20):
    """Each sample of 4 chains is one parameter, with a Gaussian AR(1) copula."""
    noise = np.random.default_rng(0).normal(size=(4, draw_count + 200, sample_count))
    scores = lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], noise, axis=1)
    quantiles = distribution.ppf(stats.norm.cdf(NORMAL_SCORES))
    return summarise_draws(np.interp(scores[:, 200:], NORMAL_SCORES, quantiles))


def summarise_draws(values):
    draws = Draws.from_variables({"x": values})
    return build_summary_table([Fit("f", Record(engine="e", kind="approximation"), draws)])


@pytest.mark.parametrize("autocorrelation", [0, 0.5])
@pytest.mark.parametrize("distribution", [stats.cauchy(1e6, 0.01), stats.halfcauchy()])
def test_cauchy_draws_have_quantiles_but_no_mean(distribution, autocorrelation):
    summary = summarise_samples(distribution, autocorrelation=autocorrelation)
    assert summary[["mean", "sd"]].isna().all(axis=None)
    assert summary["q97.5"].notna().all()
    assert summary["note"].str.endswith("mean or sd").all()


def test_t_with_1_5_df_has_a_mean_but_no_sd():
    summary = summarise_samples(stats.t(1.5), draw_count=5000, sample_count=5)
    assert summary["mean"].notna().all()
    assert summary["sd"].isna().all()


@pytest.mark.parametrize(
    ("draw_count", "autocorrelation"), [(5, 0), (100, 0), (1000, 0), (1000, 0.9), (1000, 0.99)]
)
@pytest.mark.parametrize(
    "distribution",
    [stats.norm(), stats.gamma(0.3), stats.lognorm(1), stats.t(5), stats.poisson(0.1)],
)
def test_light_tails_keep_mean_and_sd(distribution, draw_count, autocorrelation):
    summary = summarise_samples(distribution, draw_count, autocorrelation)
    assert summary[["mean", "sd"]].notna().all(axis=None)


@pytest.mark.parametrize("probability", [0.002, 0.02, 0.05])
def test_distant_minor_mode_keeps_mean_and_sd(probability):
    rng, shape = np.random.default_rng(0), (4, 1000, 20)
    summary = summarise_draws(rng.normal(size=shape) + 1000 * (rng.random(shape) < probability))
    assert summary[["mean", "sd"]].notna().all(axis=None)


def test_known_moments_override_draws_and_only_reliable_fits_share_a_heavy_tail():
    rng = np.random.default_rng(0)
    samples = {"heavy": rng.standard_cauchy((4, 1000, 1)), "light": rng.normal(size=(4, 1000, 1))}
    fits = [Fit(name, Record(engine="e"), Draws(("x",), x)) for name, x in samples.items()]
    summary = tabulate_estimates(fits, None, None)

    def find_empty_means(verdicts, known=None):
        agreement = pd.DataFrame({"fit": [*samples], "verdict": verdicts, "disagrees_with": None})
        return mark_undefined_moments(summary, fits, known, agreement)["mean"].isna().tolist()

    assert find_empty_means(["agrees", "inconclusive"]) == [True, True]
    assert find_empty_means(["differs", "agrees"]) == [True, False]
    assert find_empty_means(["inconclusive", "agrees"]) == [True, False]
    assert find_empty_means(["agrees", "agrees"], {"x": np.inf}) == [False, False]
