"""The choice and order of parameters in a report of hundreds."""

import numpy as np
import pandas as pd
import pytest

from crossbayes.comparison.report.differences import (
    compute_mean_differences,
    find_disagreeing_parameters,
)
from crossbayes.comparison.report.parameter_order import select_parameters
from crossbayes.results.draws import build_element_names

SCALARS = ["mu", "tau", "sigma"]
NAMES = [*build_element_names("alpha", (85,)), *build_element_names("eta", (500,)), *SCALARS]


def make_summary(names=NAMES, shifts=None, rhats=None):
    """Return the rows of fits `a` and `b`. `shifts` and `rhats` apply to `b`, by parameter."""
    a = pd.DataFrame({"fit": "a", "parameter": names, "mean": 0.0, "sd": 2.0, "rhat": 1.0})
    a = a.assign(mcse_mean=0.02, ess_bulk=4_000.0, ess_tail=4_000.0)
    b = a.assign(
        fit="b",
        mean=[(shifts or {}).get(name, 0.0) for name in names],
        rhat=[(rhats or {}).get(name, 1.0) for name in names],
    )
    return pd.concat([a, b], ignore_index=True)


def make_agreement(verdict="differs", parameter=None, z=np.nan):
    row = {"fit": "b", "verdict": verdict, "parameter": parameter, "z": z, "comparisons": 4_000}
    return pd.DataFrame([{"fit": "a", "verdict": "agrees"}, row])


def test_mean_difference_is_in_sds_and_mcses():
    differences = compute_mean_differences(make_summary(["x", "y"], {"y": -1.0}))
    assert differences.to_numpy().tolist() == [
        ["y", "a", "b", pytest.approx(0.5), pytest.approx(1 / (0.02 * np.sqrt(2)))],
        ["x", "a", "b", 0, 0],
    ]


def test_quoted_parameter_precedes_other_shifted_means():
    summary = make_summary(shifts={"mu": 0.5, "eta[7]": -1.0, "eta[8]": 0.1})
    agreement = make_agreement(parameter="tau", z=-30)
    assert find_disagreeing_parameters(summary, agreement) == ["tau", "eta[7]", "mu"]


@pytest.mark.parametrize(
    ("parameter", "z", "expected"),
    [("eta[3]", 3.9, []), ("log-likelihood", 20, []), ("mu and tau", 20, ["mu", "tau"])],
)
def test_quoted_statistic_must_be_significant_and_name_parameters(parameter, z, expected):
    agreement = make_agreement(parameter=parameter, z=z)
    assert find_disagreeing_parameters(make_summary(), agreement) == expected


def test_fits_that_agree_have_no_disagreeing_parameter():
    summary = make_summary(shifts={"mu": 0.5})
    assert find_disagreeing_parameters(summary, make_agreement("agrees", "mu", 9)) == []


def test_scalars_precede_worst_mixing_element_of_each_array():
    summary = make_summary(rhats={"alpha[40]": 1.005, "eta[300]": 1.004})
    assert select_parameters(summary) == [*SCALARS, "alpha[1]", "alpha[40]", "eta[300]"]


def test_disagreeing_array_does_not_displace_scalars():
    disagreeing = ["tau", *build_element_names("alpha", (85,))[::-1]]
    expected = ["tau", "alpha[85]", "alpha[84]", "alpha[83]", "mu", "sigma", "eta[9]"]
    assert select_parameters(make_summary(rhats={"eta[9]": 1.005}), disagreeing) == expected


def test_many_disagreeing_arrays_do_not_displace_scalars():
    elements = [name for i in range(10) for name in build_element_names(f"x{i}", (3,))]
    selected = select_parameters(make_summary([*elements, *SCALARS]), elements)
    assert selected == [*elements[:15], *SCALARS]


def test_array_that_fits_is_selected_whole():
    beta = build_element_names("beta", (4,))
    assert select_parameters(make_summary([*beta, *NAMES]))[:7] == [*SCALARS, *beta]


def test_unconverged_parameter_is_selected_among_many_scalars():
    names = [f"x{i}" for i in range(100)]
    assert select_parameters(make_summary(names, rhats={"x90": 1.5})) == [*names[:17], "x90"]


def test_few_parameters_keep_model_order():
    names = ["beta[1]", "beta[2]", "sigma"]
    assert select_parameters(make_summary(names), ["sigma"]) == names


def test_empty_summary_selects_nothing():
    summary = make_summary().iloc[:0]
    assert select_parameters(summary, find_disagreeing_parameters(summary, make_agreement())) == []
