"""Group terms and smooths: their designs and the multilevel density."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crossbayes.model.hook_loader import import_file
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess.effects import compute_matrix_derivative
from crossbayes.regression.varying_design import VaryingDesign
from crossbayes.utils.errors import UserError
from tests.helpers.grouped_data import FRAME

MODEL = find_model("multilevel")


def build_frame(terms, frame=FRAME):
    return build_model_frame(frame, f"y ~ {terms}", Censoring())


def build_data(terms, frame=FRAME, **priors):
    return MODEL.regress.build_dataset(build_frame(terms, frame), priors).data


@pytest.mark.parametrize(
    ("terms", "sds", "correlations", "size"),
    [
        ("(1 | g)", ["Intercept | g"], [], 10),
        ("(x | g)", ["Intercept | g", "x | g"], ["Intercept, x | g"], 20),
        ("(x || g)", ["Intercept | g", "x | g"], [], 20),
        ("(0 + f | g)", ["f=p | g", "f=q | g"], ["f=p, f=q | g"], 20),
        ("x + (1 | g/h)", ["Intercept | g", "Intercept | g:h"], [], 40),
        ("s(w, k=6) + (1 | h)", ["s(w)", "Intercept | h"], [], 7),
        ("s(log(w)) + s(x + 1)", ["s(log(w))", "s(x + 1)"], [], 16),
    ],
)
def test_terms_define_expected_batches(terms, sds, correlations, size):
    data = build_data(terms)
    assert data["sd_names"] == [f"sd({name})" for name in sds]
    assert data["cor_names"] == [f"cor({name})" for name in correlations]
    assert data["m"] == size


def test_group_columns_equal_indicators_times_terms():
    regression = build_frame("x + (x | g)")
    design, groups = VaryingDesign(regression), pd.get_dummies(FRAME.g).to_numpy(float)
    expected = np.column_stack([np.ones(120), FRAME.x, groups, groups * FRAME[["x"]].to_numpy()])
    np.testing.assert_array_equal(design.build_matrix(regression.values, 120), expected)
    dense = (
        import_file(MODEL.directory / "density.py")
        .build_varying_matrix(build_data("x + (x | g)"))
        .toarray()
    )
    np.testing.assert_array_equal(dense, expected[:, 2:])


def test_derivative_matches_finite_differences_outside_fitted_range():
    regression = build_frame("s(w) + (w | g)")
    design = VaryingDesign(regression)
    values = regression.values | {"w": np.linspace(-1, 7, 120)}
    forward, backward = (
        design.build_matrix(values | {"w": values["w"] + d}, 120) for d in (1e-6, -1e-6)
    )
    slopes = compute_matrix_derivative(design, values, 120, "w")
    np.testing.assert_allclose(slopes, (forward - backward) / 2e-6, atol=1e-5)
    np.testing.assert_allclose(slopes[0, :10], slopes[10, :10])


def compute_correlation_matrix(posterior, values):
    root = import_file(MODEL.directory / "density.py").compute_correlation_cholesky(
        values, posterior.data
    )
    return root @ root.transpose(0, 2, 1)


@given(st.integers(0, 10**6))
def test_group_coefficients_are_multivariate_normal(seed):
    posterior = Posterior.from_model(MODEL, build_data("(x + w | g)"))
    values = posterior.unflatten(posterior.draw_initial_point(seed)[None])
    (correlations,), (sd,) = compute_correlation_matrix(posterior, values), values["sd"]
    expected = stats.multivariate_normal(cov=correlations * sd * sd[:, None])
    density, data = posterior.density, posterior.data
    log_prior = density.log_prior(values, data) - density.top_level_prior(values, data)
    assert log_prior == pytest.approx(expected.logpdf(values["u"].reshape(3, 10).T).sum())
    derived = list(density.derive(values, data).values())
    np.testing.assert_allclose(np.ravel(derived), correlations[np.triu_indices(3, 1)])


def test_partial_correlation_priors_imply_lkj():
    """Under LKJ(eta) in d dimensions, every correlation is Beta(eta - 1 + d/2), on (-1, 1)."""
    data = build_data("(x + w + f | g)", correlation={"shape": 1.5})
    shapes, rng = data["partial_shape"], np.random.default_rng(1)
    values = {"sd": np.ones((20_000, 4)), "partial": 2 * rng.beta(shapes, shapes, (20_000, 6)) - 1}
    for draws in MODEL.density.derive(values, data).values():
        assert stats.kstest((draws + 1) / 2, stats.beta(2.5, 2.5).cdf).pvalue > 1e-3


def test_whitened_prior_equals_reference_prior_plus_jacobian():
    data = build_data("s(w) + (x + w | g) + (x || h)")
    posterior = Posterior.from_model(MODEL, data)
    data |= MODEL.prepare.prepare(data, posterior)
    differences = []
    for seed in range(4):
        values = posterior.unflatten(posterior.draw_initial_point(seed)[None])
        arguments = (values["sd"][0], values["partial"][0], data, np)
        varying = import_file(MODEL.directory / "whitening.py").transform_varying_coefficients
        u, log_prior = varying(values["u"][0], *arguments)
        transformed = [
            varying(values["u"][0] + step, *arguments)[0] - u for step in np.eye(data["m"])
        ]
        jacobian = np.linalg.slogdet(transformed)[1]
        values["u"] = u[None]
        reference = posterior.density.log_prior(values, data)
        differences.append(
            reference - posterior.density.top_level_prior(values, data) + jacobian - log_prior
        )
    assert np.ptp(differences) < 1e-8


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("(1 | id)", "a group for every row"),
        ("(1 | g) + (x | g)", r"Two terms give sd\(Intercept \| g\)"),
        ("(0 | g)", "has 0 coefficients"),
        ("(log(x) | g)", "no finite value"),
        ("(x + I(2 * x) | g)", "collinear"),
        ("s(g)", "needs a column of numbers"),
        ("s(w, k=2.5)", "whole number from 3 to 100"),
        ("s(h, k=5)", "from 3 to 3"),
        ("s(w, df=4)", "one option is k"),
        ("s(w) - w", "needs its linear term"),
        ("x", "Set `model: tobit`"),
    ],
)
def test_invalid_term_error_names_cause(terms, message):
    with pytest.raises(UserError, match=message):
        build_data(terms)
