import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.utils.formatting import format_estimate, format_number


@pytest.mark.parametrize(
    ("value", "sd", "expected"),
    [
        (-2.6894, 0.484, "-2.689"),
        (100000002.3612, 0.2, "100,000,002.361"),
        (8174.2, 2741.0, "8,174"),
        (1.23456e-9, 2e-11, "1.2346e-09"),
    ],
)
def test_estimate_is_rounded_at_third_digit_of_sd(value, sd, expected):
    assert format_estimate(value, sd) == expected


@given(st.floats(1e-30, 1e30))
def test_number_is_accurate_to_three_digits(value):
    assert float(format_number(value).replace(",", "")) == pytest.approx(value, rel=0.0051, abs=0)
