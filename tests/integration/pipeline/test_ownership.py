"""A study never removes or replaces a file that it did not write."""

import shutil
from pathlib import Path

import pytest

from crossbayes.pipeline.planning.plan import hash_settings
from tests.helpers.small_study import SmallStudy

pytestmark = pytest.mark.laplace
FORMAT1 = Path(__file__).parents[1] / "results/format1"


@pytest.fixture
def study(tmp_path):
    return SmallStudy(tmp_path)


@pytest.fixture(scope="module")
def finished_directory(tmp_path_factory):
    study = SmallStudy(tmp_path_factory.mktemp("with {braces}"))
    study.write_file("reports/small/figures/mine.png", "a figure")
    study.write_file("reports/small/tables/calibration.csv", "a table")
    study.run_study()
    return study.directory


@pytest.fixture
def finished(finished_directory, tmp_path):
    return SmallStudy(shutil.copytree(finished_directory, tmp_path / "copy"))


def test_other_files_beside_the_outputs_are_kept(finished):
    assert (finished.directory / "reports/small/figures/mine.png").read_text() == "a figure"
    assert (finished.directory / "reports/small/tables/calibration.csv").read_text() == "a table"


@pytest.mark.parametrize(
    "name",
    [
        "reports/small/report.md",
        "results/small/logs/data.log",
        "results/small/chapters/comparison/a",
    ],
)
def test_a_first_run_refuses_to_replace_a_file(study, name):
    path = study.write_file(name, "mine")
    assert f"{name} was not written by this study" in study.run_study(expected_status=1)
    assert path.read_text() == "mine"


def test_an_input_among_the_outputs_is_refused(study):
    path = study.write_file("results/small/data.csv", "y\n1\n2\n4\n")
    priors = {"mu": {"mean": 0, "sd": 1}, "sigma": {"shape": 1, "rate": 1}}
    study.write_study(model="normal", data={"file": str(path)}, priors=priors)
    assert "data.csv is an input of this study" in study.run_study(expected_status=1)
    assert path.read_text() == "y\n1\n2\n4\n"


@pytest.mark.parametrize(
    "name", ["results/small/fits/laplace/draws.nc", "results/small/outcome.json"]
)
def test_a_truncated_output_is_named_with_the_remedy(finished, name):
    finished.write_file(name, "")
    output = finished.run_study(expected_status=1)
    assert f"{name} was edited or damaged" in output
    assert "Move or delete it" in output


def test_a_second_study_of_one_name_is_refused_and_a_renamed_one_is_not(finished):
    finished.write_study("other.yaml", seed=1)
    assert "results of another study" in finished.run_study(study="other.yaml", expected_status=1)
    (finished.directory / "study.yaml").rename(finished.directory / "renamed.yaml")
    assert "Fitting" not in finished.run_study("-n", study="renamed.yaml")
    finished.write_study("renamed.yaml", seed=1)
    assert "Fitting" in finished.run_study("-n", study="renamed.yaml")


def test_an_edit_to_a_helper_in_another_directory_refits(finished):
    assert "Fitting" not in finished.run_study("-n")
    finished.write_file("common/helper.py", "PRIOR_MEAN = 5\n")
    assert "Fitting laplace" in finished.run_study("-n")


@pytest.mark.slow
def test_tables_of_an_ordinary_study_do_not_mix_with_a_simulation(finished):
    finished.write_study(replicates=3)
    finished.run_study()
    tables = {path.stem for path in (finished.directory / "reports/small/tables").iterdir()}
    assert tables == {"performance", "failures", "calibration"}
    assert not (finished.directory / "reports/small/figures/densities.png").exists()
    draws = finished.directory / "results/small/fits/laplace/draws.nc"
    assert draws.exists()
    finished.run_command("clean", "study.yaml")
    assert not draws.exists()


def test_an_unusable_cache_directory_is_named_with_the_remedy(study, monkeypatch):
    monkeypatch.setenv("CROSSBAYES_CACHE", str(study.write_file("cache", "a file")))
    output = study.run_study(expected_status=1)
    assert f"{study.directory}/cache" in output
    assert "Set CROSSBAYES_CACHE" in output


def test_braces_in_a_column_name_are_text(study):
    study.write_file("{data}.csv", "dose {mg},y\n1,0\n2,1.5\n3,2.1\n4,4.4\n5,4.9\n")
    arguments = ["fit", "{data}.csv", "y ~ `dose {mg}`", "--lower", "0", "--engines", "laplace"]
    study.run_command(*arguments, "--", "results/data/data.csv")
    assert "dose {mg}" in (study.directory / "results/data/data.csv").read_text()


def test_a_rerun_after_deleting_the_results_may_replace_the_report(finished):
    shutil.rmtree(finished.directory / "results")
    assert "Fitting laplace" in finished.run_study("-n")


def test_diagnose_does_not_replace_the_report_of_a_format1_study(study):
    shutil.copytree(FORMAT1, study.directory, dirs_exist_ok=True)
    arguments = ["diagnose", "results/study/fits/gibbs/draws.nc", "--name", "study"]
    assert "holds the results of a study" in study.run_command(*arguments, expected_status=1)


def test_settings_that_name_different_directories_have_different_hashes(tmp_path):
    directories = [tmp_path / year / "raw" for year in ("2020", "2021")]
    for directory in directories:
        directory.mkdir(parents=True)
    assert len({hash_settings({"directory": str(directory)}) for directory in directories}) == 2
