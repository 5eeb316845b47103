"""Written and generated formulas, against R's `terms` and `model.matrix`."""

import json
import random
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crossbayes.data.cells import clean_frame
from crossbayes.regression.formula.design_matrix import Design
from crossbayes.regression.model_frame import ModelFrame, build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.utils.errors import UserError
from tests.helpers.rscript import run_rscript

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(list(product("pqr", "uv", [False, True])) * 9, columns=["g", "h", "k"])
FRAME = FRAME.assign(**{name: RNG.integers(1, 999, len(FRAME)) / 256 for name in "yab"})
GROUPED_FRAME = clean_frame(FRAME.assign(site=np.arange(len(FRAME)) % 5))
WRITTEN = [
    *["(a + b - 1)^2", "(0 + a)", "a + (b - 1)", "(1 + a):b", "(1 + a) * g", "g / (a - 1)"],
    *["a - (1 + b)", "a - (b - 1)", "0 + a + (1)", "a - 0", "a + b + -b", "-1 + g * h"],
    *["(a + g) / h", "(a + b + g + h)^3", "g:h", "0 + g:h", "0 + a + a:g", "a + b:a - a:b"],
]
GENERATED_COUNT = 200


def generate_terms(rng, depth, allows_constant=True):
    if depth == 0 or rng.random() < 0.15:
        constants = [rng.choice(["0", "1", "-1"])] * 2 * allows_constant
        return rng.choice(["a", "b", "g", "h", "k", "log(a)", *constants])
    operator = rng.choice("++++--::*/^")
    if operator == "^":
        return f"({generate_terms(rng, depth - 1)})^{rng.randint(2, 3)}"
    operands = [generate_terms(rng, depth - 1, operator in "+-") for _ in range(2)]
    return f" {operator} ".join(f"({text})" if rng.random() < 0.5 else text for text in operands)


@pytest.fixture(scope="module")
def r_results(tmp_path_factory):
    rng = random.Random(0)
    formulas = WRITTEN + [generate_terms(rng, rng.randint(2, 3)) for _ in range(GENERATED_COUNT)]
    directory = tmp_path_factory.mktemp("formulas")
    FRAME.assign(k=FRAME.k.astype(str).str.upper()).to_csv(directory / "data.csv", index=False)
    (directory / "formulas.txt").write_text("".join(f"y ~ {text}\n" for text in formulas))
    script = Path(__file__).with_name("model_matrix.R")
    lines = run_rscript(script, "data.csv", "formulas.txt", directory=directory).splitlines()
    return dict(zip(formulas, map(json.loads, lines), strict=True))


def build_design(text, is_group_term):
    formula = f"y ~ ({text} | site)" if is_group_term else f"y ~ {text}"
    regression = build_model_frame(GROUPED_FRAME, formula, Censoring(censored="none"))
    terms = regression.formula.varying_terms[0].terms if is_group_term else regression.formula.fixed
    if not terms.products:
        raise UserError("The formula has no terms.")
    design = Design(terms, regression.values, regression.row_count)
    return terms, design.labels, design.build_matrix(regression.values, regression.row_count)


def normalize_label(label):
    return frozenset(label.replace("=", "").replace("(Intercept)", "Intercept").lower().split(":"))


def assert_matches_r(text, terms, labels, matrix, expected):
    names = [{terms.factors[i].text for i in term} for term in terms.products]
    expected_names = [set(label.split(":")) for label in expected["terms"]]
    assert names == [set()] * expected["intercept"] + expected_names, text
    expected_matrix = np.reshape(expected["matrix"], (-1, len(FRAME))).T
    rank = np.linalg.matrix_rank(expected_matrix)
    if rank < expected_matrix.shape[1]:  # R keeps aliased columns, so only the span can match
        assert np.linalg.matrix_rank(matrix) == rank, text
        assert np.linalg.matrix_rank(np.hstack([matrix, expected_matrix])) == rank, text
        return
    columns = dict(zip(map(normalize_label, labels), matrix.T, strict=True))
    expected_labels = list(map(normalize_label, expected["columns"]))
    assert set(columns) == set(expected_labels), text
    reordered = np.column_stack([columns[label] for label in expected_labels])
    np.testing.assert_allclose(reordered, expected_matrix, rtol=1e-12, err_msg=text)


@pytest.mark.r
@pytest.mark.parametrize("is_group_term", [False, True])
def test_formulas_match_r_or_are_rejected(r_results, is_group_term):
    errors = {}
    for text, expected in r_results.items():
        try:
            design = build_design(text, is_group_term)
        except UserError as error:
            errors[text] = str(error)
        else:
            assert_matches_r(text, *design, expected)
    assert not errors.keys() & set(WRITTEN)
    assert len(errors) < len(r_results) / 4
    empty = [r_results[text] for text, message in errors.items() if "has no terms" in message]
    assert not any(expected["columns"] for expected in empty)
    causes = ("needs a variable", "is ambiguous without", "has no terms")
    assert [m for m in errors.values() if not any(cause in m for cause in causes)] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:b + a:g", "a:g is ambiguous without a: .* Add a to"),
        ("(a:b + a:g | site)", "a:g is ambiguous without a:"),
        ("1 * a", "needs a variable"),
        ("b + 2:a", "2 is not a term"),
        ("(" * 2_000 + "a" + ")" * 2_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_ambiguous_formulas_are_rejected(text, message):
    with pytest.raises(UserError, match=message):
        build_model_frame(GROUPED_FRAME, f"y ~ {text}", Censoring())


@pytest.mark.parametrize(
    ("text", "release_labels", "labels"),
    [
        ("(a + b - 1)^2", ["Intercept", "a", "b", "a:b"], ["a", "b", "a:b"]),
        ("(1 + a):b", ["Intercept", "b", "a:b"], ["Intercept", "a:b"]),
        ("a + b + -b", ["Intercept", "a"], ["Intercept", "a", "b"]),
    ],
)
def test_restored_formula_gives_the_fitted_columns(text, release_labels, labels):
    arrays, metadata = build_model_frame(GROUPED_FRAME, f"y ~ {text}", Censoring()).to_stored()
    assert ModelFrame.from_stored(arrays, metadata).design.labels == labels
    del metadata["term_rules"]  # which release 0.1.0 did not store
    restored = ModelFrame.from_stored(arrays, metadata)
    assert restored.design.labels == release_labels
    assert ModelFrame.from_stored(*restored.to_stored()).design.labels == release_labels
