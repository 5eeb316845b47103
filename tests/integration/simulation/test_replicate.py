import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from crossbayes.diagnostics.convergence import assess_convergence
from crossbayes.diagnostics.criteria import check_criteria
from crossbayes.diagnostics.rhat_ess import compute_mixing_statistics
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.pipeline.planning.simulation import SimulationPlan
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.simulation.replicate import Experiment
from crossbayes.simulation.tables import build_calibration_rows
from tests.helpers.engine_cases import mark_engines
from tests.helpers.studies import load_example


def run_calibration(fit, **overrides):
    """Return whether each quantity is calibrated, for one fit of the calibration example."""
    study = load_example("calibration", **overrides)
    plan, settings = SimulationPlan(study), study.settings
    [cell] = plan.cells.values()
    fixed = cell.name, cell.data, settings.priors, settings.seed
    experiment = Experiment(study.model, plan.fits[fit], *fixed)
    rows = [
        row
        for number in range(1, settings.replicates + 1)
        for row in experiment.run_replicate(number)
    ]
    return {
        row["quantity"]: row["calibrated"] for row in build_calibration_rows(pd.DataFrame(rows), 1)
    }


@pytest.mark.slow
@pytest.mark.parametrize("fit", mark_engines("stan", "pymc", "numpyro", "jags", "gibbs"))
def test_the_correct_model_is_calibrated(fit):
    assert run_calibration(fit) == dict.fromkeys(["beta0", "beta1", "tau", "log_likelihood"], True)


@pytest.mark.slow
@pytest.mark.jags
def test_the_wrong_side_is_not_calibrated():
    assert not all(run_calibration("wrong_side").values())


@pytest.mark.slow
@pytest.mark.jags
def test_only_log_likelihood_detects_prior_only_fit():
    expected = {"beta0": True, "beta1": True, "tau": True, "log_likelihood": False}
    assert run_calibration("prior_only") == expected


@pytest.mark.gibbs
def test_redrawing_fully_censored_datasets_preserves_calibration():
    assert all(run_calibration("gibbs", data={"simulate": {"n": 20}}, replicates=1000).values())


@pytest.mark.gibbs
def test_a_shortcut_is_not_calibrated():
    fits = [{"engine": "gibbs", "shortcut": "limit_as_value"}]
    assert not all(run_calibration("gibbs", fits=fits).values())


@given(
    st.integers(0, 100),
    st.sampled_from([0, 0.6, 0.9]),
    st.sampled_from([None, "diverging", "copy", "stuck", "apart"]),
)
def test_convergence_matches_ordinary_study(seed, autocorrelation, fault):
    noise = np.random.default_rng(seed).normal(size=(2, 1000, 2))
    values = lfilter([1], [1, -autocorrelation], noise, axis=1)
    values[1] = {"copy": values[0], "apart": values[1] + 0.5}.get(fault, values[1])
    values[:, :, 1] *= fault != "stuck"
    stats = {"diverging": np.eye(2, 1000) * (fault == "diverging")}
    fit = Fit("f", Record(engine="e"), Draws(("a", "b"), values, stats))
    assert (
        check_criteria(fit, compute_mixing_statistics(values)).converged
        == assess_convergence(fit, build_summary_table([fit])).converged
    )
