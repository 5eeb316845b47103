"""The public diagnostics: input forms, invalid arguments and undefined results."""

import inspect

import arviz_base
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from crossbayes import diagnostics
from crossbayes.diagnostics import series
from crossbayes.diagnostics.stationarity import compute_cramer_von_mises_tail
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError
from tests.helpers.diagnostic_cases import BY_PARAMETER, SCALE_INVARIANT, simulate_chains


@pytest.mark.parametrize("function", BY_PARAMETER)
@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (0.0, "constant"),
        (np.where(np.arange(4000) % 3, 0.3, 0.1 + 0.2), "constant"),
        (np.append(np.arange(3999), np.nan), "missing or infinite"),
        (np.append(np.arange(3999), np.inf), "missing or infinite"),
        (np.inf, "missing or infinite"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_only_invalid_parameter_is_undefined(function, column, reason):
    values = simulate_chains()
    expected = function(values).query("parameter == 'x[2]'")
    values[:, :, 0] = column
    table = function(values)
    invalid = table.query("parameter == 'x[1]'")
    assert invalid[BY_PARAMETER[function]].isna().all(axis=None)
    assert invalid.note.str.contains(reason).all()
    assert not invalid.select_dtypes(bool).any(axis=None)
    pd.testing.assert_frame_equal(table.query("parameter == 'x[2]'"), expected)


@pytest.mark.parametrize("function", BY_PARAMETER)
@pytest.mark.parametrize("draw_count", [1, 4, 8])
def test_short_chains_are_undefined(function, draw_count):
    table = function(simulate_chains((2, draw_count, 2)))
    assert table[BY_PARAMETER[function]].isna().all(axis=None)
    assert table.note.str.startswith("too short").all()


def test_notes_for_single_short_chain():
    values = simulate_chains((1, 1000, 2))
    assert diagnostics.raftery_lewis(values).note.str.contains("needs 3,746").all()
    assert diagnostics.gelman_rubin(values).note.str.contains("two chains").all()
    assert "two chains" in diagnostics.multivariate_psrf(values).note[0]
    assert diagnostics.geweke(values).z.notna().all()


def test_stuck_or_linear_chain_never_passes():
    stuck = simulate_chains((1, 4000))[0]
    stuck[1500:] = stuck[:400].mean()
    for values in (stuck, np.arange(4000.0)):
        assert not diagnostics.geweke(values).passed.any()
        assert not diagnostics.heidelberger_welch(values).stationary.any()
    assert diagnostics.raftery_lewis(np.arange(4000.0)).total.isna().all()


def test_large_transient_is_not_stationary():
    values = simulate_chains((1, 4000), r=0)[0] + 50 * (np.arange(4000) < 1900)
    [row] = diagnostics.heidelberger_welch(values).itertuples()
    assert (row.stationary, row.p) == (False, 0)


def test_cramer_von_mises_tail_matches_published_quantiles():
    # Anderson and Darling (1952), table 1.
    tail = compute_cramer_von_mises_tail(np.array([0.34730, 0.46136, 0.74346, 1.16786]))
    assert_allclose(tail, [0.1, 0.05, 0.01, 0.001], rtol=1e-4)


@pytest.mark.parametrize(
    ("transform", "reason"),
    [(lambda x: 2 * x, "linear relation"), (lambda x: 0 * x, "x[3]: the draws")],
)
def test_collinear_parameter_makes_only_multivariate_psrf_undefined(transform, reason):
    values = simulate_chains((2, 500, 3))
    values[:, :, 2] = transform(values[:, :, 0])
    [row] = diagnostics.multivariate_psrf(values).itertuples()
    assert np.isnan(row.mpsrf)
    assert reason in row.note
    assert diagnostics.gelman_rubin(values).psrf.iloc[:2].notna().all()
    assert diagnostics.cross_correlation(values).iloc[:2, :2].notna().all(axis=None)


def test_published_multivariate_psrf_matches_definition():
    values = simulate_chains((3, 200, 5), r=0.9)
    within = np.mean([np.cov(chain.T) for chain in values], axis=0)
    largest = np.linalg.eigvals(np.linalg.solve(within, np.cov(values.mean(axis=1).T))).real.max()
    published = diagnostics.multivariate_psrf(values).mpsrf_published[0]
    assert published**2 == pytest.approx(199 / 200 + 4 / 3 * largest)


def test_psrf_is_undefined_for_duplicate_chains():
    table = diagnostics.gelman_rubin(simulate_chains()[[0, 1, 0]])
    assert table.psrf.isna().all()
    assert (table.note == "chains 1 and 3 are identical").all()


def test_run_length():
    values = simulate_chains((1, 200_000, 2), r=0.8)
    table = diagnostics.run_length(values, {"x[1]": 0.1})
    assert_allclose(table.draws, [1 / 0.36 / 0.1**2 * 9, 400 * 9], rtol=0.03)
    assert (diagnostics.run_length(values, 0.1).standard_error == 0.1).all()


def test_every_form_of_input_gives_the_same_table():
    values = simulate_chains((2, 300, 2))
    tree = arviz_base.from_dict({"posterior": {"x": values}})
    frame = pd.DataFrame(values.reshape(-1, 2), columns=["x[1]", "x[2]"])
    frame = frame.assign(chain=np.repeat([0, 1], 300), draw=np.tile(np.arange(1, 301), 2))
    expected = diagnostics.geweke(values)
    forms = [
        *(tree, tree["posterior"], tree["posterior"].to_dataset().transpose("draw", ...)),
        *(tree["posterior"]["x"], {"x": values}, values.tolist(), Draws.from_tree(tree)),
        *(frame.sample(frac=1, random_state=0), frame.set_index(["chain", "draw"])),
    ]
    for form in forms:
        pd.testing.assert_frame_equal(diagnostics.geweke(form), expected)
    assert_allclose(diagnostics.geweke(values[:, :, 0]).z, expected.z.loc[:, "x[1]"])
    assert_allclose(diagnostics.geweke(values[1, :, 0]).z, expected.z.loc[2, "x[1]"])


def test_results_are_independent_of_block_size_and_input_is_not_mutated(monkeypatch):
    values = simulate_chains((2, 300, 19))
    values[:, :, 9] = 1
    original, expected = values.copy(), diagnostics.heidelberger_welch(values)
    monkeypatch.setattr(series, "BLOCK_VALUES", 1)
    pd.testing.assert_frame_equal(diagnostics.heidelberger_welch(values), expected)
    for function in SCALE_INVARIANT:
        function(values), function(values[0, :, 0])
    assert (values == original).all()


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (diagnostics.geweke, {"first": 0.6}, "overlap"),
        (diagnostics.gelman_rubin, {"confidence": 95}, "between 0 and 1"),
        (diagnostics.raftery_lewis, {"q": 0}, "between 0 and 1"),
        (diagnostics.autocorrelation, {"lags": [1.5]}, "list of integers"),
        (diagnostics.run_length, {"standard_error": 0}, "above 0"),
        (diagnostics.run_length, {"standard_error": {"x[9]": 1}}, "no parameter"),
    ],
)
def test_invalid_arguments_raise_user_error(function, settings, message):
    with pytest.raises(UserError, match=message):
        function(simulate_chains(), **settings)


@pytest.mark.parametrize("values", [[], [[1, 2], [3]], "draws.csv", {"a": [1, 2], "b": [1]}])
def test_invalid_chains_raise_user_error(values):
    with pytest.raises(UserError):
        diagnostics.geweke(values)


@pytest.mark.parametrize("name", diagnostics.__all__)
def test_docstring_documents_each_parameter(name):
    function = getattr(diagnostics, name)
    for parameter in inspect.signature(function).parameters:
        assert f"{parameter}: " in function.__doc__


def test_sampler_checks():
    energy = simulate_chains((2, 5000), r=0.9)
    depth = np.full((2, 5000), 3)
    depth[1, :7] = 10
    stats = {"energy": energy, "tree_depth": depth, "diverging": depth[::-1] == 10}
    tree = arviz_base.from_dict({"posterior": {"x": energy}, "sample_stats": stats})
    table = diagnostics.sampler_checks(tree, max_tree_depth=10)
    assert (table.divergences.tolist(), table.tree_depth_saturated.tolist()) == ([7, 0], [0, 7])
    assert_allclose(table.ebfmi, 2 * (1 - 0.9), rtol=0.15)
    unknown = diagnostics.sampler_checks(tree)
    assert unknown.tree_depth_saturated.isna().all()
    assert unknown.note.str.contains("did not record").all()
