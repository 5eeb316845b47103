import pandas as pd

from crossbayes.comparison.report.findings import format_headline
from tests.helpers.synthetic_posteriors import compute_verdicts, make_fit, simulate_ar1_chains


def make_shifted_fits(**shifts):
    return [
        make_fit(name, x=simulate_ar1_chains(seed, 1) + shift)
        for seed, (name, shift) in enumerate(shifts.items())
    ]


def test_headline_groups_fits_by_verdict():
    verdicts = pd.Series({"a": "agrees", "b": "differs", "c": "agrees", "d": "failed"})
    agreement = pd.DataFrame({"verdict": verdicts, "disagrees_with": None})
    assert format_headline(agreement, is_exact=False) == (
        "a and c found the same posterior. b differs: do not use its numbers. d failed."
    )


def test_headline_lists_conflicting_groups():
    agreement = compute_verdicts(make_shifted_fits(a=0, b=1, c=1, d=2))
    assert format_headline(agreement, is_exact=False) == (
        "The fits are different models: (a) versus (b, c) versus (d). Nothing shows which is "
        "right: to settle it, name the fit that you trust as `reference`."
    )


def test_headline_names_reference():
    agreement = compute_verdicts(make_shifted_fits(a=0, b=1, c=0), reference_name="a")
    assert format_headline(agreement, is_exact=False, reference_name="a") == (
        "a is the reference. c agrees with it. b differs: do not use its numbers."
    )
