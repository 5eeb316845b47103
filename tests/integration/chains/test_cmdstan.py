from pathlib import Path

import cmdstanpy
import pytest
from numpy.testing import assert_array_equal

from crossbayes.chains import read_chains
from crossbayes.utils.errors import UserError

pytestmark = pytest.mark.stan

PROGRAM = """
parameters { matrix[2, 3] b; }
model { for (i in 1:2) for (j in 1:3) b[i, j] ~ normal(10 * i + j, 0.1 * j); }
"""
SAMPLE_OPTIONS = {
    "chains": 2,
    "seed": 1,
    "iter_warmup": 100,
    "iter_sampling": 50,
    "show_progress": False,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("stan") / "m.stan"
    path.write_text(PROGRAM)
    return cmdstanpy.CmdStanModel(stan_file=path)


@pytest.mark.parametrize("save_warmup", [False, True])
@pytest.mark.parametrize("adapt", [False, True])
@pytest.mark.parametrize(("thin", "draw_count"), [(1, 50), (7, 8)])
def test_warmup_rows_are_skipped(model, save_warmup, adapt, thin, draw_count):
    run = model.sample(
        **SAMPLE_OPTIONS, thin=thin, save_warmup=save_warmup, adapt_engaged=adapt, max_treedepth=2
    )
    draws = read_chains(run.csv_files)
    assert (draws.values.shape, draws.start, draws.thin) == ((2, draw_count, 6), 101, thin)
    assert_array_equal(draws.to_variables()["b"].reshape(-1, 2, 3), run.stan_variable("b"))
    recorded = {name: rows[-draw_count:] for name, rows in run.method_variables().items()}
    assert_array_equal(draws.stats["energy"], recorded["energy__"].T)
    assert_array_equal(draws.stats["diverging"], recorded["divergent__"].T == 1)
    assert_array_equal(draws.stats["reached_max_treedepth"], recorded["treedepth__"].T == 2)


@pytest.mark.parametrize("removed_length", [2, 40])
def test_truncated_row_error_names_line(model, tmp_path, removed_length):
    lines = Path(model.sample(**SAMPLE_OPTIONS).csv_files[0]).read_text().splitlines(keepends=True)
    truncated = tmp_path / "truncated.csv"
    truncated.write_text("".join(lines[:80])[:-removed_length])
    with pytest.raises(UserError, match=r"truncated\.csv, line 80: .*truncated"):
        read_chains(truncated)


def test_spreadsheet_error_cell_is_not_parsed_as_comment(model, tmp_path):
    lines = Path(model.sample(**SAMPLE_OPTIONS).csv_files[0]).read_text().splitlines(keepends=True)
    lines[79] = "#NUM!," + lines[79].partition(",")[2]
    (tmp_path / "corrupted.csv").write_text("".join(lines))
    with pytest.raises(UserError, match=r"line 80: .*not a number"):
        read_chains(tmp_path / "corrupted.csv")


def test_chains_of_unequal_length_are_rejected(model, tmp_path):
    first, second = model.sample(**SAMPLE_OPTIONS).csv_files
    (tmp_path / "short.csv").write_text("".join(Path(second).read_text().splitlines(True)[:80]))
    with pytest.raises(UserError, match="do not match: their chains have"):
        read_chains([first, tmp_path / "short.csv"])


def test_optimizer_output_is_rejected(model):
    with pytest.raises(UserError, match="`optimize`"):
        read_chains(model.optimize(seed=1).csv_file)
