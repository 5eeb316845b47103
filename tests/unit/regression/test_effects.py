import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from crossbayes.data.cells import clean_frame
from crossbayes.regression.families.family import LATENT_MEAN, LIMIT_DEPENDENT_SCALES
from crossbayes.regression.families.normal import NORMAL, compute_truncated_quantiles
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.postprocess import effects
from crossbayes.regression.postprocess.linear_predictor import Predictor
from crossbayes.regression.varying_design import VaryingDesign

RNG = np.random.default_rng(2)
ROWS = 40
FRAME = pd.DataFrame(
    {
        "y": RNG.normal(1, 2, ROWS),
        "x": RNG.uniform(1, 4, ROWS),
        "w": RNG.normal(size=ROWS),
        "g": list("abcb") * 10,
        "d": [0, 1, 1, 0, 1] * 8,
    }
)
FORMULA = "y ~ x * C(g, ref='b') + I(x^2) + log(x):w + d + I(w > 0)"
SCALES = (LATENT_MEAN, *LIMIT_DEPENDENT_SCALES)


def compute_mean(b, frame, step=None):
    """Return the linear predictor of `FORMULA`, computed without the design matrix."""
    x, w, a, c = frame.x, frame.w, frame.g == "a", frame.g == "c"
    return (
        b["Intercept"] + b["x"] * x + b["g=a"] * a + b["g=c"] * c + b["I(x^2)"] * x**2
        + b["d"] * frame.d + b["I(w > 0)=1"] * ((w > 0) if step is None else step)
        + b["x:g=a"] * x * a + b["x:g=c"] * x * c + b["log(x):w"] * np.log(x) * w
    ).to_numpy()  # fmt: skip


def compute_reference_scales(mean, sigma, lower, upper):
    normal = stats.norm(mean, sigma)
    probability = normal.cdf(upper) - normal.cdf(lower)
    truncated_mean = stats.truncnorm.mean(
        (lower - mean) / sigma, (upper - mean) / sigma, mean, sigma
    )
    boundary_terms = np.where(np.isinf(lower), 0, lower) * normal.cdf(lower)
    boundary_terms += np.where(np.isinf(upper), 0, upper) * normal.sf(upper)
    return np.array(
        [mean, probability * truncated_mean + boundary_terms, truncated_mean, probability]
    ).mean(axis=1)


def build_predictor(draws, posterior_sd):
    regression = build_model_frame(clean_frame(FRAME), FORMULA, Censoring())
    rng = np.random.default_rng(3)
    width = len(regression.design.labels)
    beta = rng.normal(0, 0.3, width) + posterior_sd * rng.normal(size=(draws, width))
    return regression, Predictor(
        regression.design, beta, np.exp(posterior_sd * rng.normal(size=draws)), NORMAL
    )


@pytest.mark.parametrize(
    ("lower", "upper"),
    [(0, np.inf), (-np.inf, 1), (-1, 2), (np.where(FRAME.d, -np.inf, FRAME.w), FRAME.w + FRAME.x)],
)
def test_effects_match_finite_differences_of_their_definitions(lower, upper):
    regression, predictor = build_predictor(2, 0.1)
    limits = tuple(np.broadcast_to(limit, ROWS).astype(float) for limit in (lower, upper))
    actual = effects.compute_average_effects(predictor, regression, limits, seed=1)
    b = dict(zip(regression.design.labels, predictor.coefficients[1], strict=True))

    def evaluate_scales(step=None, **changes):
        return compute_reference_scales(
            compute_mean(b, FRAME.assign(**changes), step), predictor.sigma[1], *limits
        )

    h = 1e-5
    expected = {
        "x": (evaluate_scales(x=FRAME.x + h) - evaluate_scales(x=FRAME.x - h)) / (2 * h),
        "w": (evaluate_scales(w=FRAME.w + h) - evaluate_scales(w=FRAME.w - h)) / (2 * h),
        "g: a vs b": evaluate_scales(g="a") - evaluate_scales(g="b"),
        "g: c vs b": evaluate_scales(g="c") - evaluate_scales(g="b"),
        "d: 1 vs 0": evaluate_scales(d=1) - evaluate_scales(d=0),
        "I(w > 0): 1 vs 0": evaluate_scales(step=1) - evaluate_scales(step=0),
    }
    assert {term for term, _ in actual} == set(expected)
    for term, values in expected.items():
        np.testing.assert_allclose([actual[term, s][1] for s in SCALES], values, rtol=1e-6)


@pytest.mark.parametrize(("posterior_sd", "draw_count"), [(0.001, 3_000), (0.5, 100)])
def test_thinned_effects_are_extrapolated_only_if_linear(monkeypatch, posterior_sd, draw_count):
    regression, predictor = build_predictor(3_000, posterior_sd)
    inputs = (predictor, regression, (np.zeros(ROWS), np.full(ROWS, np.inf)), 1)
    exact = effects.compute_average_effects(*inputs)["x", "censored_mean"]
    monkeypatch.setattr(effects, "CELL_BUDGET", 1)
    approximate = effects.compute_average_effects(*inputs)["x", "censored_mean"]
    assert len(approximate) == draw_count
    if draw_count == len(exact):
        assert np.abs(approximate - exact).max() < 0.1 * exact.std()
    else:
        assert np.isin(approximate.round(10), exact.round(10)).all()


def compute_effects(terms, coefficients, frame=FRAME, response="y"):
    regression = build_model_frame(clean_frame(frame), f"{response} ~ {terms}", Censoring())
    design = VaryingDesign(regression) if regression.formula.varying_terms else regression.design
    predictor = Predictor(design, np.array([coefficients], float), np.ones(1), NORMAL)
    actual = effects.compute_average_effects(predictor, regression, None, seed=1)
    return {key: draws[0] for key, draws in actual.items()}


@pytest.mark.parametrize("term", ["sqrt(x)", "I(x^0.75)", "I(x^0.99)"])
def test_undefined_slope_is_nan(term):
    assert np.isnan(compute_effects(term, [1, 1], FRAME.assign(x=range(ROWS)))["x", LATENT_MEAN])


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I((x > 2) * (x < 3))", {"I((x > 2) * (x < 3)): 1 vs 0": 5}),
        ("I(2 * (x > 2))", {"I(2 * (x > 2)): 2 vs 0": 10}),
        ("I(w * (x > 2))", {"w": 5 * np.mean(FRAME.x > 2)}),
    ],
)
def test_thresholded_column_has_contrast_and_no_slope(term, expected):
    actual = {label: effect for (label, _), effect in compute_effects(term, [1, 5]).items()}
    assert actual == pytest.approx(expected)


def test_threshold_contrast_applies_to_all_terms():
    actual = compute_effects("I(x > 2) + I((x > 2) * w)", [1, 5, 3])
    assert actual["I(x > 2): 1 vs 0", LATENT_MEAN] == pytest.approx(5 + 3 * FRAME.w.mean())


def test_median_ratio_uses_unit_increment():
    frame = FRAME.assign(y=np.exp(FRAME.y))
    actual = compute_effects("log(x) + w + d", [0, 1, 0.3, 0.5], frame, "log(y)")
    ratios = [actual[label, effects.MEDIAN_RATIO] for label in ("x", "w", "d: 1 vs 0")]
    assert ratios == pytest.approx([stats.gmean(1 + 1 / FRAME.x), np.exp(0.3), np.exp(0.5)])


@pytest.mark.parametrize("groups", ["d:g", "d:tank", "tank"])
def test_contrast_preserves_group_membership(groups):
    frame = FRAME.assign(tank=FRAME.g + FRAME.d.astype(str))
    actual = compute_effects(f"d + (1 | {groups})", [0, 2, *np.arange(6) ** 2], frame)
    assert actual == pytest.approx({("d: 1 vs 0", LATENT_MEAN): 2})


def test_varying_slope_has_population_effect():
    actual = compute_effects("x + (0 + x | g)", [0, 2, 4, 8, 16])
    assert actual == pytest.approx(
        {("x", LATENT_MEAN): 11, ("x", effects.POPULATION_LATENT_MEAN): 2}
    )


@pytest.mark.parametrize("z", [-3.0, 0.0, 9.0, 40.0])
def test_truncated_mean_is_accurate_in_tail(z):
    weight = lambda t, power: t**power * np.exp(-z * t - t**2 / 2)  # noqa: E731
    mass, first, second = (integrate.quad(weight, 0, np.inf, (p,))[0] for p in range(3))
    inputs = (np.zeros(1), np.ones(1), np.array([z]), np.array([np.inf]))
    assert NORMAL.compute_expectations(*inputs)[1][0] == pytest.approx(z + first / mass, rel=1e-9)
    variance = second / mass - (first / mass) ** 2
    assert NORMAL.expectation_derivatives(*inputs)[1][0] == pytest.approx(variance, rel=1e-5)


@given(st.floats(-40, 40), st.floats(1e-3, 50) | st.just(np.inf), st.floats(1e-6, 1 - 1e-6))
def test_truncated_quantiles_match_scipy(low, width, uniform):
    high = low + width
    z = compute_truncated_quantiles(np.array([uniform]), np.array([low]), np.array([high]))[0]
    level = stats.truncnorm.cdf(z, low, high)
    assert min(abs(level - uniform), abs(1 - level - uniform)) < 1e-6
