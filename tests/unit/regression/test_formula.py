import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.data.cells import clean_frame, clean_name
from crossbayes.regression.formula.design_matrix import check_full_rank
from crossbayes.regression.formula.parser import parse_formula
from crossbayes.regression.formula.smooths import Smooth
from crossbayes.regression.model_frame import ModelFrame, build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "y": RNG.normal(size=24),
        "x": RNG.uniform(1, 5, 24),
        "w": RNG.normal(size=24),
        "g": list("abc") * 8,
        "dose": [1, 2] * 12,
    }
)


def build_frame(formula, frame=FRAME, **options):
    regression = build_model_frame(clean_frame(frame), formula, Censoring(**options))
    check_full_rank(regression.matrix, regression.design.labels)
    return regression


def build_columns(formula, frame=FRAME):
    regression = build_frame(formula, frame)
    return dict(zip(regression.design.labels, regression.matrix.T, strict=True))


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("x * g", {"x": "x", "g=b": "g == 'b'", "g=c": "g == 'c'",
                   "x:g=b": "x * (g == 'b')", "x:g=c": "x * (g == 'c')"}),
        ('C(g, ref="c")', {"g=a": "g == 'a'", "g=b": "g == 'b'"}),
        ("C(g, Treatment('b'))", {"g=a": "g == 'a'", "g=c": "g == 'c'"}),
        ("C(dose, ref=2)", {"dose=1": "dose == 1"}),
        ("I(2 * x^2 - w) + np.log(x)", {"I(2 * x^2 - w)": "2 * x**2 - w", "log(x)": "log(x)"}),
        ("I(x > 3) + I(g != 'a')", {"I(x > 3)=1": "x > 3", 'I(g != "a")=1': "g != 'a'"}),
        ("x:I(w > 0)", {"x:I(w > 0)=0": "x * (w <= 0)", "x:I(w > 0)=1": "x * (w > 0)"}),
        ("scale(x) + abs(w)", {"scale(x)": "(x - x.mean()) / x.std()", "abs(w)": "abs(w)"}),
        (". - g - dose", {"x": "x", "w": "w"}),
        ("X", {"X": "x"}),
    ],
)  # fmt: skip
def test_terms_give_expected_columns(terms, expected):
    actual = build_columns(f"y ~ {terms}")
    assert list(actual) == ["Intercept", *expected]
    for label, definition in expected.items():
        np.testing.assert_allclose(actual[label], FRAME.eval(definition, engine="python") * 1.0)


def test_formula_without_intercept_keeps_all_levels():
    assert list(build_columns("y ~ 0 + g + x")) == ["g=a", "g=b", "g=c", "x"]


def test_poly_matches_r():
    actual = build_columns("y ~ poly(x, 2)", FRAME.head(5).assign(x=[1, 2, 3, 4, 5]))
    np.testing.assert_allclose(actual["poly(x, 2).1"], np.arange(-2, 3) / np.sqrt(10), atol=1e-14)
    np.testing.assert_allclose(actual["poly(x, 2).2"], np.array([2, -1, -2, -1, 2]) / np.sqrt(14))


def test_bare_names_allow_spaces_and_accents():
    frame = FRAME.rename(columns={"x": "années d études", "y": "hourly wage"})
    assert (
        list(build_columns("hourly wage ~ log(années d études)", frame))[1]
        == "log(années d études)"
    )


NAMES = st.one_of(
    st.sampled_from(["chain", "draw", "sigma", "tau", "Intercept", "b[1]", "a/b", "g=b", "_n0"]),
    st.sampled_from(["__import__('os').getpid()", "log", "class", "x^2", "1", "a ~ b", "."]),
    st.text(st.characters(exclude_characters="`", exclude_categories=["C"]), min_size=1),
).map(clean_name)


@given(st.lists(NAMES.filter(lambda n: n.casefold() not in ("", "y", "g")), min_size=2, max_size=2,
                unique_by=str.casefold))  # fmt: skip
def test_arbitrary_column_names_round_trip(names):
    frame = FRAME.drop(columns="dose").rename(columns=dict(zip("xw", names, strict=True)))
    regression = build_frame(f"y ~ `{names[0]}` + I(`{names[1]}` * 2) + g", frame)
    np.testing.assert_array_equal(regression.matrix[:, 1:3], FRAME[["x", "w"]] * [1, 2])
    restored = ModelFrame.from_stored(*regression.to_stored())
    np.testing.assert_array_equal(restored.matrix, regression.matrix)
    labels = (*regression.design.labels, "sigma", "tau")
    draws = Draws(labels, np.arange(4.0 * len(labels)).reshape(2, 2, -1))
    assert Draws.from_tree(draws.to_tree()).names == labels


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ dosse", "no column 'dosse'. Did you mean 'dose'"),
        ("y ~ x + w + I(x - 2 * w)", r"'I\(x - 2 \* w\)' is collinear with 'x' and 'w'"),
        ("y ~ dose + C(dose)", "'dose=2' is collinear with 'dose'"),
        ("y ~ x + I(x > 3):I(x - 3)", "write a change of slope as one term"),
        ("y ~ I(0 * x)", "the same in every row"),
        ("y ~ x^2", r"write I\(x\^2\)"),
        ("y ~ log(w)", r"Row \d+, column 'w'.* no finite value for log\(w\)"),
        ("y ~ log(g)", "Row 0, column 'g': 'a' is not a number"),
        ('y ~ C(g, ref="d")', "no level 'd'"),
        ("y ~ I(g == 'd')", "no row has the level 'd'"),
        ("y ~ . - dosse", "no column 'dosse'. Did you mean 'dose'"),
        ("y ~ . - Dose", "two ways. For 'Dose' write 'dose'"),
        ("y ~ X + I(x^2)", "two ways. For 'X' write 'x'"),
        ("y ~ x + y", "both sides"),
        ("y ~ offset(x)", "no function 'offset'"),
        ("y ~ eval('x')", "no function 'eval'"),
        ("y ~ __import__('os')", "no function"),
        ("y ~ I(x.sum())", "no function"),
        ("y ~ I((x).real)", "Cannot parse|Invalid character"),
        ("y ~ {x}", "Invalid character '{'"),
        ("y ~ x | g", "group term in brackets"),
        ("y ~ x +", "Cannot parse"),
        ("y ~ 0", "no terms"),
        ("x + w", "one ~"),
        ("log(y / x) ~ w", "must be one column"),
        ("I(y^2) ~ w", "not monotonic"),
        ("y ~ C(x)", "24 rows for 24 coefficients"),
        ("y ~ " + "*".join(f"I(x+{i})" for i in range(30)), "over 500 terms"),
        ("y ~ (" + "*".join(f"I(x+{i})" for i in range(30)) + ")", "over 500 terms"),
        ("y ~ " + ":".join(f"(x + I(w+{i}))" for i in range(30)), "over 500 terms"),
    ],
)
def test_invalid_formula_error_names_cause(formula, message):
    with pytest.raises(UserError, match=message):
        build_frame(formula)


@given(st.lists(st.sampled_from([*"xg()+-*:/^|,.=<10 ", "log(", "C(", "I(", "s(", "'a'"])))
def test_random_formula_raises_only_user_error(tokens):
    try:
        assert build_frame("y ~ " + "".join(tokens)).matrix.shape[0] == len(FRAME)
    except UserError as error:
        assert "_n0" not in str(error)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "oops"], "Row 2, column 'x': 'oops' is not a number"),
        (["12 kg", "15 kg", "9 kg"], "'12 kg' is not a number"),
        (["2024-01-05", "2024-02-05", "2024-03-05"], "is not a number"),
        (["08:30:00", "09:30:00", "11:00:00"], "is not a number"),
        (["Control", "control", "control"], "Row 0, column 'x': 'Control' is nearly 'control'"),
        (pd.Categorical([18, 25, "refused"]), "'refused' is not a number"),
    ],
)
def test_ambiguous_column_requires_explicit_factor(cells, message):
    frame = FRAME.assign(x=pd.Series(cells).iloc[np.arange(24) % 3].array)
    with pytest.raises(UserError, match=message):
        build_frame("y ~ x", frame)
    assert len(build_columns("y ~ C(x)", frame)) == len(set(cells))


def test_varying_terms_are_separated_and_drop_missing_rows():
    text = "y ~ x + (1 + w | g) + s(dose, k=5) - 1"
    group, smooth = parse_formula(text).varying_terms
    assert (group.groups, group.terms.products) == (("g",), ((), (0,)))
    assert (smooth.terms.factors[0].text, smooth.options) == ("dose", {"k": 5})
    regression = build_frame(text, FRAME.assign(g=[None, *FRAME.g[1:]]))
    assert (regression.design.labels, regression.row_count) == (["x", "dose"], 23)


def test_logical_column_is_factor():
    actual = build_columns("y ~ smoker / x", FRAME.assign(smoker=FRAME.w > 0))
    assert list(actual) == ["Intercept", "smoker=True", "smoker=False:x", "smoker=True:x"]
    np.testing.assert_array_equal(actual["smoker=False:x"], FRAME.x * (FRAME.w <= 0))


@pytest.mark.parametrize(
    ("terms", "cells", "message"),
    [
        ("(1 | g)", ["1.1", "1.2", "1.10"], "'1.1' and '1.10' parse to one number"),
        ("C(g)", ["1.1", "1.2", "1.10"], "parse to one number"),
        ("(1 | g)", [str(10**17), str(10**17 + 1), ""], "parse to one number"),
        ("(1 | g)", ["Leeds", "leeds", "Leeds"], "'leeds' is nearly 'Leeds'"),
        ("I(g == 'drug')", ["drug", "Drug", "drug"], "'Drug' is nearly 'drug'"),
    ],
)
def test_merged_or_similar_levels_are_rejected(terms, cells, message):
    with pytest.raises(UserError, match=message):
        build_frame(f"y ~ {terms}", FRAME.assign(g=cells * 8))


def test_long_integer_identifiers_stay_distinct():
    regression = build_frame("y ~ (1 | g)", FRAME.assign(g=10**17 + np.arange(24) // 2))
    assert len(set(regression.values["g"])) == 12


def test_infinite_basis_size_is_rejected():
    [spec] = parse_formula("y ~ s(x, k=1e400)").varying_terms
    with pytest.raises(UserError, match="whole number from 3 to 24"):
        Smooth(spec, {"x": FRAME.x.to_numpy()}, FRAME.index)
