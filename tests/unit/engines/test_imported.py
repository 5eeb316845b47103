import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crossbayes.chains.coda import write_coda
from crossbayes.engines.runner.renaming import rename_parameters, shift_zero_based_indices
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit
from crossbayes.utils.errors import FitError, UserError
from tests.helpers.studies import build_study, run_single_fit

pytestmark = pytest.mark.imported

VALUES = np.random.default_rng(0).gamma(5, size=(3, 50, 4))
RENAME = {"b[1]": "beta0", "b[2]": "beta1", "prec": "tau"}


def fit_imported(directory, **options):
    draws = Draws(("deviance", "prec", "b[1]", "b[2]"), VALUES, start=501, thin=10)
    files = [path.name for path in write_coda(draws, directory)]
    fit = {"engine": "imported", "files": files, "rename": RENAME} | options
    return run_single_fit(build_study([fit], directory))


def test_fit_has_imported_draws_and_no_study_settings(tmp_path):
    fit_imported(tmp_path, discard=5).save(tmp_path / "draws.nc")
    fit = Fit.load(tmp_path / "draws.nc")
    assert_array_equal(fit.draws.select(["tau", "beta0", "beta1"]).values, VALUES[:, 5:, 1:])
    assert_allclose(fit.draws["sigma"], VALUES[:, 5:, 1] ** -0.5)
    assert (fit.draws.start, fit.draws.thin) == (551, 10)
    record = fit.record
    assert (record.seed, record.sampling_seconds, record.machine) == (None, None, {})
    assert set(record.settings) == {"files", "rename", "discard"}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rename": {"b": "beta"}}, FitError, "has no parameter"),
        ({"rename": {"precc": "tau"}}, FitError, "Did you mean 'prec'"),
        ({"rename": {"prec": "deviance"}}, FitError, "two parameters would be 'deviance'"),
        ({"files": ["CODAindex.txt"]}, FitError, "chain files too"),
        ({"discard": 50}, FitError, "Cannot discard 50"),
        ({"files": ["absent.txt"]}, UserError, "there is no file"),
        ({"sampling": {"burn_in": 10}}, UserError, "does no sampling"),
    ],
)
def test_invalid_options_are_reported(tmp_path, options, error, message):
    with pytest.raises(error, match=message):
        fit_imported(tmp_path, **options)


def test_rename_swaps_names_and_renames_arrays():
    rename = {"a": "b", "b": "a", "t": "theta", "t[2]": "mu"}
    assert rename_parameters(["a", "b", "t[1]", "t[2]"], rename) == ("b", "a", "theta[1]", "mu")


def test_element_indices_are_normalized_to_one_based():
    names = ["b[1, 2]", "c[0,1]", "c[1,1]", "d[2]", "e[north]"]
    assert shift_zero_based_indices(names) == ("b[1,2]", "c[1,2]", "c[2,2]", "d[2]", "e[north]")
