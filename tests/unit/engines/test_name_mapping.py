"""`rename`, `derive` and `exclude`, on imported draws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossbayes.chains.coda import write_coda
from crossbayes.engines.shared.bugs.parser import BugsSource
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import FitError, UserError
from tests.helpers.files import write_files
from tests.helpers.studies import build_study, run_single_fit

NAMES = ("tau.c", "lambda", "b[1]", "b[2]", "c[1]", "c[2]", "c[3]")
DRAWS = Draws(NAMES, np.random.default_rng(0).gamma(5, size=(2, 20, len(NAMES))))
TAU, LAMBDA, B = DRAWS["tau.c"], DRAWS["lambda"], DRAWS.to_variables()["b"]


@pytest.fixture
def build_imported(tmp_path):
    write_files(tmp_path, {"model/model.bug": ""})
    fit = {"engine": "imported", "files": [path.name for path in write_coda(DRAWS, tmp_path)]}
    defaults = {"model": "./model", "data": {"values": {"x.bar": 22, "w": [2, 3]}}}

    def build(study=None, **options):
        return build_study([fit | options], tmp_path, **defaults | (study or {}))

    return build


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 / sqrt(tau.c)", TAU**-0.5),
        ("1 / sqrt(tau_c)", TAU**-0.5),
        ("-lambda^2 + 1.e1 * 2**-1", 5 - LAMBDA**2),
        ("b[1] - x.bar * b[ 2 ]", B[..., 0] - 22 * B[..., 1]),
        ("log(b) * lambda + w", np.log(B) * LAMBDA[..., None] + [2, 3]),
        ("w * lambda / w[2]", LAMBDA[..., None] * [2 / 3, 1]),
        ("inv_logit(b)", 1 / (1 + np.exp(-B))),
    ],
)
def test_derive_is_elementwise(build_imported, expression, expected):
    fit = run_single_fit(build_imported(derive={"result": expression}))
    assert_allclose(fit.draws.to_variables()["result"], expected, rtol=1e-13)


@pytest.mark.parametrize("key", ["tau.c", "tau_c"])
def test_rename_accepts_dotted_and_reported_names(build_imported, key):
    assert_array_equal(run_single_fit(build_imported(rename={key: "tau"})).draws["tau"], TAU)


def test_derive_follows_rename_and_earlier_entries(build_imported):
    derive = {"variance": "1 / precision", "lambda": "sqrt(variance) * x.bar"}
    rename = {"lambda": "precision"}
    fit = run_single_fit(build_imported({"parameters": ["lambda"]}, rename=rename, derive=derive))
    assert fit.draws.names == ("lambda",)
    assert_allclose(fit.draws["lambda"], 22 * LAMBDA**-0.5)
    expected = {"variance": ["precision"], "lambda": ["precision", "variance"]}
    assert fit.record.derived_from == expected


@pytest.mark.parametrize(
    "expression",
    ["open('x')", "b.sum()", "b[0]", "b if b else 1", "b +", "", "log(b, 2)", "b # 2", "-" * 600],
)
def test_invalid_expression_is_rejected_before_any_fit(build_imported, expression):
    with pytest.raises(UserError, match=r"^fits\.imported\.derive\.result: "):
        build_imported(derive={"result": expression})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derive": {"s": "lamda"}}, "derive.s: the fit has no 'lamda'.* Did you mean 'lambda'"),
        ({"derive": {"s": "b[3]"}}, r"derive.s: the fit has no 'b\[3\]'"),
        ({"derive": {"s": "b + c"}}, "derive.s: 'b' and 'c' have different shapes"),
        ({"derive": {"s": "log(-b)"}}, "derive.s: some values are missing or infinite"),
        ({"derive": {"s": "2 * w"}}, "derive.s: the expression uses no variable"),
        ({"derive": {"s[1]": "b"}}, "the expression gives an array"),
        ({"derive": {"b": "lambda"}}, "derive.b: the fit already has 'b'"),
        ({"derive": {"tau_c": "lambda"}}, "the fit already has 'tau_c'"),
        ({"rename": {"lambda": "b"}}, "rename: two parameters would be 'b'"),
        ({"study": {"exclude": ["tau.c", "lambda", "b", "c"]}}, "exclude: no variable is left"),
    ],
)
def test_mapping_error_names_key(build_imported, options, message):
    study = build_imported(**options)
    with pytest.raises(FitError, match=message):
        run_single_fit(study)


def test_exclude_drops_variables_and_elements_after_derive(build_imported):
    study = {"exclude": ["tau.c", "c", "b[1]", "undefined", "in_another_fit"]}
    derive = {"copy": "tau.c", "undefined": "log(-b)"}
    fit = run_single_fit(build_imported(study, derive=derive))
    assert fit.all_draws.names == ("lambda", "b[2]", "copy")
    assert_array_equal(fit.draws["copy"], TAU)


def test_exclude_conflicts_with_parameters(build_imported):
    with pytest.raises(UserError, match="exclude: `parameters` lists 'b' too"):
        build_imported({"exclude": ["b"], "parameters": ["b"]})


def test_mapping_supplies_parameters_of_density(build_imported):
    study = {"model": "tobit", "data": {}, "exclude": ["beta", "sigma2"]}
    options = {"rename": {"b": "beta"}, "derive": {"tau": "1 / lambda^2"}}
    fit = run_single_fit(build_imported(study, **options))
    assert fit.draws.names == ("tau", "sigma")
    assert_allclose(fit.draws["sigma"], LAMBDA)
    assert_array_equal(fit.auxiliary["beta1"], B[..., 1])
    with pytest.raises(FitError, match="no 'sigmaa', which `exclude` names"):
        run_single_fit(build_imported(study | {"exclude": ["sigmaa"]}, **options))


def test_plan_without_mapping_serializes_without_its_keys(build_imported):
    assert {"rename", "derive", "exclude"}.isdisjoint(build_imported().fits[0].model_dump())


def test_bugs_node_with_computed_observations_is_detected():
    source = BugsSource("""data { ones <- 1 }
    model {
      b[1] <- 0
      for (i in 2:3) { b[i] ~ dnorm(0, 1) }
      for (i in 1:3) { zeros[i] <- 0; zeros[i] ~ dpois(b[i]^2) }
      ones ~ dbern(0.5)
    }""")
    assert source.find_computed_observations() == {"ones", "zeros"}
