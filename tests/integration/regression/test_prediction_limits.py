import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crossbayes
from crossbayes.utils.errors import UserError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SAMPLING = {"iterations": 150, "burn_in": 50, "chains": 2}
NEW_ROWS = pd.DataFrame({"x": [0.0, 1.0]})
RNG = np.random.default_rng(0)
X = RNG.integers(2, size=80).astype(float)
TIME, FOLLOW_UP = np.exp(RNG.normal(5.5 + X / 2, 0.5)), RNG.uniform(200, 900, 80)
FRAME = pd.DataFrame(
    {"x": X, "y": TIME, "t": np.minimum(TIME, FOLLOW_UP), "event": TIME < FOLLOW_UP}
).assign(low=TIME // 100 * 100, high=TIME // 100 * 100 + 100, visit=FOLLOW_UP)
FRAME["status"] = np.where(FRAME.event, "left", "right")
SURVIVAL = {"observed": "event", "side": "right"}
# The response, its transform, the options, and the default limits. None means that they vary.
SCHEMES = {
    "uncensored": ("y", np.positive, {}, -math.inf, math.inf),
    "common limits": ("log(y)", np.log, {"lower": 150, "upper": 600}, 150, 600),
    "varying upper": ("log(t)", np.log, SURVIVAL, -math.inf, None),
    "decreasing": ("I(1 / t)", np.reciprocal, SURVIVAL, -math.inf, None),
    "brackets": ("interval(low, high)", np.positive, {}, -math.inf, math.inf),
    "inspections": ("visit", np.positive, {"censored": "status"}, -math.inf, math.inf),
}


def fit_response(response, options):
    return crossbayes.fit(FRAME, f"{response} ~ x", **options, **SAMPLING)


def compute_probabilities(fitted, transform, lower, upper):
    """Return P(lower < y < upper) for each of `NEW_ROWS`."""
    draws = {name: values.values.ravel() for name, values in fitted.posterior.items()}
    normal = stats.norm(draws["Intercept"] + np.outer(NEW_ROWS.x, draws["x"]), draws["sigma"])
    direction = np.sign(transform(2.0) - transform(1.0))
    low, high = (direction * v if math.isinf(v) else transform(float(v)) for v in (lower, upper))
    return np.abs(normal.cdf(high) - normal.cdf(low)).mean(axis=1)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_combination_of_limits_is_computed_or_refused(scheme):
    response, transform, options, default_lower, default_upper = SCHEMES[scheme]
    fitted = fit_response(response, options)
    for arguments in (
        {"lower": 365},
        {"upper": 500},
        {"lower": 365, "upper": 500},
        {"lower": 365, "upper": math.inf},
        {"lower": -math.inf, "upper": math.inf},
    ):
        lower, upper = arguments.get("lower", default_lower), arguments.get("upper", default_upper)
        if upper is None:
            with pytest.raises(UserError, match=r"different upper limits.*upper=math\.inf"):
                crossbayes.predict(fitted, NEW_ROWS, **arguments)
            with pytest.raises(UserError, match=r"the fit's upper limit in \d+ of 80 rows"):
                crossbayes.effects(fitted, **arguments)
            continue
        expected = compute_probabilities(fitted, transform, lower, upper)
        predictions = crossbayes.predict(fitted, NEW_ROWS, **arguments).set_index("scale")["mean"]
        np.testing.assert_allclose(predictions["probability_uncensored"], expected)
        effects = crossbayes.effects(fitted, **arguments).set_index("effect")["mean"]
        assert effects["probability_uncensored"] == pytest.approx(expected[1] - expected[0])


@pytest.mark.parametrize(
    ("response", "arguments", "message"),
    [
        ("log(y)", {"upper": -1}, "`upper` is -1, outside the range"),
        ("I(1 / y)", {"lower": -1}, "`lower` is -1, outside the range"),
        ("I(y^2)", {"lower": -1}, "`lower` is -1, outside the range"),
        ("log(5000 - y)", {"lower": 6000}, "`lower` is 6000, outside the range"),
        ("y", {"lower": math.inf}, "`lower` cannot be inf"),
        ("y", {"upper": math.nan}, "`upper` cannot be nan"),
        ("y", {"lower": [1, 2, 3]}, "`lower` must be a number, not list"),
        ("y", {"lower": 2, "upper": 1}, "`lower` must be below `upper`"),
    ],
)
def test_invalid_limit_is_refused(response, arguments, message):
    fitted = fit_response(response, {})
    with pytest.raises(UserError, match=message):
        crossbayes.predict(fitted, NEW_ROWS, **arguments)
    with pytest.raises(UserError, match=message):
        crossbayes.effects(fitted, **arguments)
