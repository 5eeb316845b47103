"""The main job, from bare `snakemake` to the report, and what reruns after a change."""

import shutil
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

from tests.helpers.project import Project

pytestmark = [pytest.mark.stan, pytest.mark.pymc, pytest.mark.numpyro]
MCMC = ["stan", "pymc", "numpyro"]
EXACT_MEANS = {"beta0": -2.689400, "beta1": 2.360194, "tau": 1.110922, "sigma2": 0.9199526}
MODE = {"beta0": (-2.686536, 0.478831), "beta1": (2.359068, 0.212508), "tau": (1.1109, 0.162993)}
ALL_FITS = {f"Fitting {name}" for name in [*MCMC, "laplace"]}
FIGURES = {f"Drawing the {name} figures" for name in ("comparison", "diagnostics", "model")}
DIAGNOSTICS = "Drawing the diagnostics figures"
REPORT = {"Writing the report"}
AFTER_FITS = {"Summarising and judging the fits"} | FIGURES | REPORT
STATEMENTS = {".py": "EDITED = 1\n", ".stan": "functions {}\n"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("default study"))
    project.printed = project.run_snakemake()
    return project


def test_data_are_those_of_r(project):
    data = pd.read_csv(project.directory / "results/tobit/data.csv")
    from_r = pd.read_csv(Path(__file__).with_name("tobit_seed20.csv"))
    assert list(data) == ["x", "y", "censored"]
    np.testing.assert_allclose(data["x"], from_r["x"], rtol=0, atol=1e-12)
    np.testing.assert_allclose(data["y"], from_r["y_latent"].clip(lower=0), rtol=0, atol=1e-12)
    assert data["censored"].tolist() == (from_r["y_latent"] <= 0).astype(int).tolist()


@pytest.mark.parametrize("fit", MCMC)
def test_means_are_within_four_mcse_of_the_exact_ones(project, fit):
    rows = project.read_table("summary").set_index(["fit", "parameter"]).loc[fit]
    for name, exact in EXACT_MEANS.items():
        assert abs(rows.loc[name, "mean"] - exact) < 4 * rows.loc[name, "mcse_mean"]
    assert rows["truth"].to_dict() == {"beta0": -2, "beta1": 2, "tau": 1, "sigma": 1, "sigma2": 1}


def test_laplace_gives_the_mode_and_hessian_intervals(project):
    rows = project.read_table("summary").set_index(["fit", "parameter"]).loc["laplace"]
    for name, (mode, sd) in MODE.items():
        found = rows.loc[name, ["mean", "sd", "q97.5"]].tolist()
        assert found == pytest.approx([mode, sd, mode + 1.959964 * sd], abs=1e-5)


def test_summary_is_what_arviz_computes_from_the_stored_draws(project):
    tree = az.from_netcdf(project.directory / "results/tobit/fits/stan/draws.nc")
    assert tree["posterior"]["tau"].shape == (4, 9000)
    row = project.read_table("summary").set_index(["fit", "parameter"]).loc["stan", "tau"]
    assert row["ess_bulk"] == pytest.approx(float(az.ess(tree)["tau"]))
    assert row["rhat"] == pytest.approx(float(az.rhat(tree)["tau"]))
    assert row["mcse_mean"] == pytest.approx(float(az.mcse(tree)["tau"]))


def test_engines_agree_and_only_they_are_ranked(project):
    agreement = project.read_table("agreement").set_index("fit")
    assert agreement["verdict"].to_dict() == dict.fromkeys(MCMC, "agrees") | {
        "laplace": "approximate"
    }
    ranks = project.read_table("efficiency").set_index("fit")["rank"].dropna()
    assert sorted(ranks.index) == sorted(MCMC)


def test_run_ends_with_the_comparison_and_the_path(project):
    ending = project.printed.split("steps (100%) done")[1]
    assert "-2.689 (0.484)" in ending
    assert str(project.directory / "reports/tobit/index.html") in ending


def test_report_is_small_and_shows_no_absolute_path(project):
    page = project.read_page()
    assert len(page.encode()) < 5_000_000
    assert "stan, pymc and numpyro found the exact posterior." in page
    assert str(project.directory.parent) not in page
    figures = {path.stem for path in (project.directory / "reports/tobit/figures").iterdir()}
    assert figures >= {"densities", "intervals", "efficiency", "trace_stan", "trace_laplace"}


def test_second_run_has_nothing_to_do(project):
    assert "Nothing to be done" in project.run_snakemake()


@pytest.mark.parametrize(
    ("file", "jobs"),
    [
        ("models/tobit/model.stan", {"Fitting stan"} | AFTER_FITS),
        ("models/tobit/prepare.py", ALL_FITS | AFTER_FITS),
        ("workflow/crossbayes/engines/shared/numpyro/xla.py", {"Fitting numpyro"} | AFTER_FITS),
        ("workflow/crossbayes/comparison/tables.py", AFTER_FITS - {DIAGNOSTICS}),
        ("workflow/crossbayes/report/figure_style.py", FIGURES | REPORT),
        ("workflow/crossbayes/report/templates/page.css", REPORT),
        ("config.yaml", set()),
    ],
)
def test_an_edit_reruns_exactly_what_it_touches(project, file, jobs):
    with project.edit_temporarily(file, suffix=STATEMENTS.get(Path(file).suffix, "\n")):
        assert project.list_pending_jobs() == jobs


def test_a_comment_in_a_model_file_refits_nothing(project):
    with (
        project.edit_temporarily("models/tobit/model.stan", suffix="// a comment\n"),
        project.edit_temporarily("models/tobit/numpyro_model.py", suffix="# a comment\n"),
    ):
        assert project.list_pending_jobs() == REPORT


def test_a_deleted_table_or_figure_is_rebuilt(project):
    for name in ("tables/effects.csv", "figures/densities.png"):
        path = project.directory / "reports/tobit" / name
        backup = path.rename(project.directory / "backup")
        assert project.list_pending_jobs() == REPORT
        backup.rename(path)


def test_a_figure_option_refits_nothing(project):
    with project.edit_temporarily("config.yaml", "pdf: false", "pdf: true"):
        assert project.list_pending_jobs() == FIGURES | REPORT


def test_an_edit_is_not_missed_without_snakemakes_records(project, tmp_path):
    copy = Project(tmp_path)
    for name in ("results", "reports"):
        shutil.copytree(project.directory / name, tmp_path / name)
    with copy.edit_temporarily("config.yaml", "sd: 10", "sd: 5"):
        assert copy.list_pending_jobs() >= ALL_FITS


def test_a_prior_refits_everything(project):
    with project.edit_temporarily("config.yaml", "sd: 10", "sd: 5"):
        assert project.list_pending_jobs() >= ALL_FITS


def test_draws_do_not_depend_on_cores_threads_or_order(project, tmp_path):
    other = Project(tmp_path)
    fits = ["laplace", *reversed(MCMC)]
    other.write_study(fits=fits, resources={"threads": 2})
    other.run_snakemake("--cores", "2", *(f"results/tobit/fits/{name}/draws.nc" for name in fits))
    for name in fits:
        values = project.load_fit(name).draws.values
        np.testing.assert_array_equal(other.load_fit(name).draws.values, values)
        assert len(set(values[:, 0, 0])) == 4
