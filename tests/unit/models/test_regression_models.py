import pytest

from crossbayes.utils.errors import UserError
from tests.helpers.studies import build_study, load_dataset, load_example


@pytest.mark.parametrize("example", ["kidney", "smooth"])
def test_tobit_rejects_varying_terms(example):
    study = load_example(example, model="tobit", priors={}, fits=["laplace"])
    with pytest.raises(UserError, match="Set `model: multilevel`"):
        load_dataset(study)


HALF_T = {"df": 3, "scale": 1}


@pytest.mark.parametrize(
    ("example", "priors", "message"),
    [
        ("hours", {"sigma": HALF_T}, "`sigma` needs group terms.* Use `tau"),
        ("hours", {"sd": HALF_T}, "`sd` needs group terms.* Remove it"),
        ("hours", {"sds": {"sd(s(x))": HALF_T}}, "`sds` needs group terms"),
        ("hours", {"correlation": {"shape": 1}}, "`correlation` needs group terms"),
        ("hours", {"tau": {"shape": 1}}, "priors.tau.rate: this is required"),
        ("smooth", {"tau": {"shape": 1, "rate": 1}}, "replace `tau` by `sigma"),
    ],
)
def test_inapplicable_prior_error_names_remedy(example, priors, message):
    with pytest.raises(UserError, match=message):
        load_example(example, priors=priors)


def test_partial_priors_are_completed_by_defaults():
    def get_priors(study):
        return {key: block for key, block in study.settings.priors.items() if block}

    simulated = build_study(["laplace"], priors={"beta": {"mean": 1}, "tau": None})
    expected = {"beta": {"mean": 1, "sd": 10}, "tau": {"shape": 1, "rate": 0.1}}
    assert get_priors(simulated) == expected
    from_file = load_example("hours", priors={"beta": {"sd": 10}, "tau": {"rate": 0.1}})
    assert get_priors(from_file) == expected | {"beta": {"mean": 0, "sd": 10}}
