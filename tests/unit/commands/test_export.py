import numpy as np
from numpy.testing import assert_array_equal

from crossbayes.chains import read_chains
from crossbayes.commands.main import main
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

VALUES = np.random.default_rng(0).normal(size=(3, 20, 2))


def export_fit(directory, chains, *options, failure=None):
    shown = Draws(("I(x / 2)",), VALUES[:chains, :, :1], start=1001, thin=3)
    hidden = Draws(("z",), VALUES[:chains, :, 1:])
    Fit("f", Record(engine="e", failure=failure), shown, hidden).save(directory / "f" / "draws.nc")
    return main(["export", str(directory / "f"), "--dir", str(directory / "coda"), *options])


def test_every_parameter_is_exported_with_its_iterations(tmp_path):
    assert export_fit(tmp_path, 3) == 0
    draws = read_chains((tmp_path / "coda").iterdir())
    assert (draws.names, draws.start, draws.thin) == (("I(x / 2)", "z"), 1001, 3)
    assert_array_equal(draws.values, VALUES)


def test_earlier_files_are_kept_unless_overwritten_and_then_none_is_left(tmp_path):
    export_fit(tmp_path, 3)
    assert export_fit(tmp_path, 2) == 1
    assert len(read_chains((tmp_path / "coda").iterdir()).values) == 3
    assert export_fit(tmp_path, 2, "--overwrite") == 0
    assert len(read_chains((tmp_path / "coda").iterdir()).values) == 2


def test_a_failed_fit_is_refused(tmp_path, capsys):
    assert export_fit(tmp_path, 3, failure="It timed out.") == 1
    assert "has no draws" in capsys.readouterr().err
