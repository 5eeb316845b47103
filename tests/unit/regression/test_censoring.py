import numpy as np
import pandas as pd
import pytest

from crossbayes.data.cells import clean_frame
from crossbayes.regression import model_frame
from crossbayes.regression.censoring.scheme import infer_censoring_scheme
from crossbayes.regression.options import Censoring
from crossbayes.regression.separation import find_unbounded_coefficients
from crossbayes.utils.errors import UserError

INF = np.inf


def build_frame(formula, columns, **options):
    return model_frame.build_model_frame(
        clean_frame(pd.DataFrame(columns)), formula, Censoring(**options)
    )


def list_bounds(regression):
    return list(zip(regression.bounds.lower, regression.bounds.upper, strict=True))


@pytest.mark.parametrize(
    ("formula", "columns", "options"),
    [
        ("y ~ 1", {"y": [0.2, 2, 3, 9]}, {"lower": 1, "upper": 4}),
        ("y ~ 1", {"y": [1, 2, 3, 4], "a": [1, 0, None, 1], "b": [5, 3, 9, 4]},
         {"lower": "a", "upper": "b"}),
        ("y ~ 1", {"y": [1, 2, 3, 4], "c": ["Left", "none", "none", "right"]}, {"censored": "c"}),
        ("y ~ 1", {"y": [1, 2, 3, 4], "c": ["<", "", "", ">"]}, {"censored": "c"}),
        ("y ~ 1", {"y": [1, 2, 3, 7], "c": [True, False, False, False]},
         {"censored": "c", "side": "left", "upper": 4}),
        ("y ~ 1", {"y": [0, 2, 3, 4], "c": [1, 1, 1, 0]},
         {"observed": "c", "side": "right", "lower": 1}),
        ("y ~ 1", {"y": ["< 1", "2", "3", ">4"]}, {}),
        ("y ~ 1", {"y": ["≤1", "2", "3", ">=4"]}, {}),
        ("y ~ 1", {"y": ["n.d.", "2", "3", ">4"], "dl": [1, 2, 1, 1]}, {"lower": "dl"}),
        ("interval(a, b) ~ 1", {"a": [None, 2, 3, 4], "b": [1, 2, 3, INF]}, {}),
        ("log2(y) ~ 1", {"y": [0, 4, 8, 20]}, {"lower": 2, "upper": 16}),
        ("interval(log2(a), log2(b)) ~ 1", {"a": [0, 4, 8, 16], "b": [2, 4, 8, None]}, {}),
        ("I(10 - y) ~ 1", {"y": [12, 8, 7, 0]}, {"lower": 6, "upper": 9}),
    ],
)  # fmt: skip
def test_censoring_specifications_give_same_bounds(formula, columns, options):
    assert list_bounds(build_frame(formula, columns, **options)) == [
        (-INF, 1),
        (2, 2),
        (3, 3),
        (4, INF),
    ]


def test_dropped_rows_are_counted_by_cause():
    columns = {"y": [1, None, 3, 4, 5, 6], "x": [1, None, None, 2, 3, 5], "unused": [None] * 6}
    regression = build_frame(
        "y ~ x", columns | {"c": [0, 0, 0, None, 1, 0]}, censored="c", side="left"
    )
    assert list(regression.index) == [0, 4, 5]
    assert [(d.cause, d.first_labels) for d in regression.metadata.dropped] == [
        ("'y' is missing", ["1"]),
        ("'c' is missing", ["3"]),
        ("'x' is missing", ["2"]),
    ]


@pytest.mark.parametrize(
    ("formula", "columns", "options", "message"),
    [
        ("y ~ 1", {"y": ["1", "ND", "3"]}, {}, "Row 1, column 'y': 'ND' has no limit"),
        ("y ~ 1", {"y": ["1", "ND"], "d": [1, None]}, {"lower": "d"}, "Row 1.*has no limit"),
        ("y ~ 1", {"y": ["1", "<x", "3"]}, {}, "Row 1, column 'y': '<x' is not a number"),
        ("y ~ 1", {"y": [1, INF, 3]}, {}, "Row 1, column 'y': 'inf' is not finite"),
        ("log(y) ~ 1", {"y": [1, 0, 3]}, {}, "Row 1, column 'y': '0' gives no finite value"),
        ("log(y) ~ 1", {"y": ["1", "<0", "3"]}, {}, "Row 1, column 'y': '<0' gives no finite"),
        ("log(y) ~ 1", {"y": [1, 0, 3]}, {"lower": 0}, "Row 1, column 'y'"),
        ("y ~ 1", {"y": [1, 2, 3]}, {"lower": 5}, "Every row is left-censored"),
        ("y ~ 1", {"y": [">1", ">2"]}, {}, "Every row is right-censored"),
        ("y ~ 1", {"y": ["<1", ">1", "<1"]}, {}, "sd cannot be estimated"),
        ("y ~ 1", {"y": [1, 2, 3]}, {"lower": 3, "upper": 1}, r"lower \(3\) must be below"),
        ("y ~ 1", {"y": [1, 2], "a": [0, 4]}, {"lower": "a", "upper": 3}, "Row 1, column 'a'"),
        ("y ~ 1", {"y": [1, 2], "c": [0, 1]}, {"censored": "c"}, "which side"),
        ("y ~ 1", {"y": [1, 2, 3], "c": [1, 2, 0]}, {"censored": "c", "side": "left"},
         "'2' is invalid for `censored`"),
        ("y ~ 1", {"y": [1, 2], "c": ["left", "lfet"]}, {"censored": "c"}, "Row 1.*'lfet'"),
        ("y ~ 1", {"y": ["<1", "2"], "c": ["none"] * 2}, {"censored": "c"}, "contradicts 'c'"),
        ("y ~ 1", {"y": [0, 0, 0, 0, 1.5, 2, 3]}, {}, "4 values of 'y' equal its minimum, 0"),
        ("y ~ 1", {"y": [1, 2, 3, 9, 9, 9]}, {}, "--upper 9"),
        ("y ~ 1", {"y": [None, None]}, {}, "No row can be used"),
        ("interval(a, b) ~ 1", {"a": [1, 5], "b": [2, 4]}, {}, "Row 1, column 'a'.* above"),
        ("interval(a, b) ~ 1", {"a": [1, 3], "b": [2, 4]}, {"lower": 0}, "Omit `lower`"),
        ("interval(log(a), b) ~ 1", {"a": [1, 3], "b": [2, 4]}, {}, "same transform"),
        ("interval(log(a), log(b)) ~ 1", {"a": [1, -3], "b": [2, 4]}, {}, "Row 1, column 'a'"),
    ],
)  # fmt: skip
def test_invalid_censoring_error_names_cause(formula, columns, options, message):
    with pytest.raises(UserError, match=message):
        build_frame(formula, columns, **options)


def test_boundary_ties_are_accepted_if_declared_exact_or_rounded():
    assert not build_frame("y ~ 1", {"y": [0, 0, 0, 0, 1.5, 2, 3]}, censored="none").side.any()
    assert not build_frame(
        "y ~ 1", {"y": np.random.default_rng(0).normal(0, 2, 999).round()}
    ).side.any()


def test_row_count_above_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(model_frame, "MAX_ROWS", 2)
    with pytest.raises(UserError, match="3 rows"):
        build_frame("y ~ 1", {"y": [1, 2, 3]})


def infer_scheme(regression):
    return infer_censoring_scheme(regression.bounds, regression.side, regression.matrix)


def test_single_limit_in_cells_applies_to_all_rows():
    scheme = infer_scheme(build_frame("y ~ 1", {"y": ["<1", "1", "3", "<1"]}))
    assert (scheme.lower_limit.tolist(), scheme.imputed) == ([1] * 4, 0)


def test_unstated_limits_are_estimated_without_bias():
    rng = np.random.default_rng(1)
    latent, limit = rng.normal(size=20_000), rng.choice([-1.0, 0.0, 1.0], 20_000, p=[0.5, 0.3, 0.2])
    columns = {"y": np.maximum(latent, limit), "c": latent <= limit}
    scheme = infer_scheme(build_frame("y ~ 1", columns, censored="c", side="left"))
    assert (scheme.lower_limit <= columns["y"]).all()
    shares = [(scheme.lower_limit == value).mean() for value in (-1, 0, 1)]
    np.testing.assert_allclose(shares[1:], [0.3, 0.2], atol=0.01)
    assert scheme.imputed == (latent > limit).sum()


@pytest.mark.parametrize(
    ("lower", "upper", "kind", "latent"),
    [
        ([None, 1, 2, 5], [1, 2, 5, None], "brackets", [0, 1.5, 3, 7]),
        ([None, 1, 3, 5], [1, 2, 3, None], "brackets", [0, 1.5, 3, 7]),
        ([None, 2, None, 4], [1, None, 3, None], "inspections", [0, 9, 2, 5]),
        ([None, 2, 3, 4], [1, 2, 3, None], "limits", [0, 2, 3, 5]),
    ],
)
def test_scheme_reproduces_observed_bounds(lower, upper, kind, latent):
    regression = build_frame("interval(a, b) ~ 1", {"a": lower, "b": upper})
    scheme = infer_scheme(regression)
    assert scheme.kind == kind
    assert list(zip(*scheme.censor_values(np.array(latent)), strict=True)) == list_bounds(
        regression
    )


def test_overlapping_intervals_have_no_scheme():
    assert (
        infer_scheme(build_frame("interval(a, b) ~ 1", {"a": [1, 2], "b": [3, 4]})).kind
        == "unknown"
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<0", "1", "2", "<0", "3", "2", "<0", "4", "1"], []),
        (["<0", "1", "2", "<0", "<0", "<0", "<0", "4", "1"], ["g=b"]),
        (["<0", "<0", "<0", "1", "3", "2", "<0", "4", "1"], ["Intercept", "g=b", "g=c"]),
        (["<0", "1", "2", "<0", ">5", "<0", "<0", "4", "1"], []),
        (["<0", "1", "2", "<0", "<0", "<0", ">5", ">5", ">5"], ["g=b", "g=c"]),
    ],
)
def test_unbounded_coefficients_are_detected(cells, expected):
    columns = {"y": cells, "g": list("aaabbbccc"), "year": 2000 + np.arange(9) % 3}
    regression = build_frame("y ~ g + year", columns)
    is_unbounded = find_unbounded_coefficients(regression.matrix, regression.side)
    assert list(np.array(regression.design.labels)[is_unbounded]) == expected


def test_lod_and_loq_cannot_share_limit():
    columns = {"y": ["<LOD", "<LOQ", "2", "3"], "lod": [0.5] * 4, "own": [0.5, 1.5, 0.5, 0.5]}
    with pytest.raises(UserError, match="'<LOQ' would get the same limit as '<LOD'"):
        build_frame("y ~ 1", columns, lower="lod")
    assert list_bounds(build_frame("y ~ 1", columns, lower="own"))[:2] == [(-INF, 0.5), (-INF, 1.5)]
