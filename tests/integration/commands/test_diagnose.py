import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from crossbayes import diagnostics
from crossbayes.chains.coda import write_coda
from crossbayes.commands.main import main
from crossbayes.results.draws import Draws
from crossbayes.results.tables import read_table

VALUES = np.random.default_rng(0).normal(size=(2, 1500, 2))


def diagnose_files(directory, files, *options):
    status = main(["diagnose", *map(str, files), "--dir", str(directory / "out"), *options])
    return status, directory / "out" / "reports" / "diagnose"


def test_the_report_and_tables_of_coda_files(tmp_path, capsys):
    files = write_coda(Draws(("a", "b[1]"), VALUES), tmp_path)
    status, report = diagnose_files(
        tmp_path, files[::-1], "--discard", "100", "--require-convergence"
    )
    assert (status, capsys.readouterr().out[:10]) == (0, "Converged:")
    summary, rows = (read_table(report / "tables" / f"{n}.csv") for n in ("summary", "diagnostics"))
    assert_allclose(summary["mean"], VALUES[:, 100:].mean(axis=(0, 1)))
    z = rows.query("diagnostic == 'geweke_z'").value
    assert_allclose(z, diagnostics.geweke(VALUES[:, 100:]).z)
    figures = {path.stem for path in (report / "figures").iterdir()}
    assert figures >= {"trace_chains", "ranks", "geweke", "shrink_factor", "cross_correlation"}
    assert figures >= {"autocorrelation", "partial_autocorrelation"}
    page = (report / "index.html").read_text()
    assert "needs 3,746 draws" in page
    assert str(tmp_path) not in page


def test_a_shifted_start_that_r_hat_misses_gets_a_caution(tmp_path, capsys):
    values = np.random.default_rng(0).normal(size=(4, 5000, 1))
    values[0, :500] += 0.6
    diagnose_files(tmp_path, write_coda(Draws(("a",), values), tmp_path))
    first, second, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("Converged")
    assert "for a, far beyond chance" in second


def test_a_file_given_twice_is_flagged(tmp_path, capsys):
    index, chain, _ = write_coda(Draws(("a", "b"), VALUES), tmp_path)
    status, report = diagnose_files(tmp_path, [index, chain, chain], "--require-convergence")
    assert status == 1
    assert "chains 1 and 2 are identical" in capsys.readouterr().out
    assert "chains 1 and 2 are identical" in (report / "report.md").read_text()


@pytest.mark.parametrize("shape", [(1, 2, 1), (2, 3, 2), (1, 4, 1), (2, 8, 1)])
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_a_few_draws_give_a_report_that_says_so(tmp_path, capsys, shape):
    values = VALUES[: shape[0], : shape[1], : shape[2]]
    status, _ = diagnose_files(
        tmp_path, write_coda(Draws(("a", "b")[: shape[2]], values), tmp_path)
    )
    assert status == 0
    assert "too short" in capsys.readouterr().out


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_bad_columns_are_undefined_and_the_others_reported(tmp_path, capsys):
    a = VALUES[0, :, 0]
    columns = {"a": a, "twice": 2 * a, "fixed": 1, "gap": np.append(a[1:], np.nan), "none": np.nan}
    frame = pd.DataFrame(columns | {"wild": np.append(a[1:], np.inf), "chain": np.arange(1500) % 2})
    frame.to_csv(tmp_path / "draws.csv", index=False)
    _, report = diagnose_files(tmp_path, [tmp_path / "draws.csv"])
    assert capsys.readouterr().out.startswith("Not converged")
    rows = read_table(report / "tables" / "diagnostics.csv")
    assert rows[rows.value.isna()].note.notna().all()
    defined = rows[rows.value.notna() & (rows.diagnostic != "raftery_lower_bound")]
    assert set(defined[defined.chain != 1].parameter.dropna()) == {"a", "twice"}
    assert set(defined[defined.chain == 1].parameter.dropna()) == {"a", "twice", "gap", "wild"}


def test_a_constant_fails_until_it_is_excluded(tmp_path, capsys):
    draws = Draws.from_variables({"a": VALUES[:, :, 0], "L": np.ones((2, 1500, 2))})
    files = write_coda(draws, tmp_path)
    assert diagnose_files(tmp_path, files, "--require-convergence", "--exclude", "L[1]")[0] == 1
    assert "undefined for L[2], which never moves" in capsys.readouterr().out
    assert diagnose_files(tmp_path, files, "--require-convergence", "--exclude", "L")[0] == 0
    assert diagnose_files(tmp_path, files, "--exclude", "M")[0] == 1


def test_names_stay_text(tmp_path):
    names = ("<script>alert(1)</script>", "=1+1", "../../escaped", "$x^{$", "[a](b)", "NA", "draw")
    values = np.random.default_rng(0).normal(size=(2, 100, len(names)))
    _, report = diagnose_files(tmp_path, write_coda(Draws(names, values), tmp_path / "in"))
    assert "<script>alert" not in (report / "index.html").read_text()
    markdown = (report / "report.md").read_text()
    assert "<script>" not in markdown
    assert "[a](b)" not in markdown
    assert not list(tmp_path.rglob("*escaped*"))
    for path in (report / "tables").iterdir():
        assert not any(
            cell.startswith("=")
            for row in csv.reader(path.read_text().splitlines())
            for cell in row
        )
        assert set(read_table(path).parameter.dropna()) == set(names)


def test_a_malformed_file_leaves_no_output(tmp_path, capsys):
    index, chain, _ = write_coda(Draws(("a", "b"), VALUES), tmp_path)
    chain.write_text(chain.read_text().replace("\n7 ", "\n7 x"))
    assert diagnose_files(tmp_path, [index, chain])[0] == 1
    assert "CODAchain1.txt, line 7" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_other_chains_do_not_replace_a_report(tmp_path, capsys):
    for name in ("first", "second"):
        draws = np.random.default_rng(len(name)).normal(size=12)
        pd.DataFrame({name: draws}).to_csv(tmp_path / f"{name}.csv", index=False)

    def run_diagnose(name, *options):
        return main(["diagnose", str(tmp_path / f"{name}.csv"), "--dir", str(tmp_path), *options])

    def read_parameter(name):
        return pd.read_csv(tmp_path / f"reports/{name}/tables/summary.csv")["parameter"].item()

    assert run_diagnose("first") == 0
    assert run_diagnose("second") == 1
    assert "--name NEW" in capsys.readouterr().err
    assert run_diagnose("second", "--name", "other") == 0
    assert run_diagnose("first", "--discard", "1") == 0
    assert (read_parameter("diagnose"), read_parameter("other")) == ("first", "second")
    assert run_diagnose("second", "--overwrite") == 0
    assert read_parameter("diagnose") == "second"
