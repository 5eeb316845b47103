"""What release 0.1.0 stored opens whole, with the numbers that it gave."""

from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

import crossbayes
from crossbayes.config.loader import read_study
from crossbayes.data.dataset import Dataset
from crossbayes.results.fit import Fit
from crossbayes.results.outcome import Outcome
from crossbayes.results.reference import Reference
from crossbayes.results.tables import read_table
from crossbayes.simulation.storage import read_batch
from crossbayes.study.validation import check_study

FORMAT1 = Path(__file__).with_name("format1")
RESULTS = FORMAT1 / "results/study"


@pytest.fixture
def summary():
    return read_table(FORMAT1 / "reports/study/tables/summary.csv").set_index(["fit", "parameter"])


@pytest.mark.parametrize(("name", "fit_count"), [("study", 2), ("simulation", 1)])
def test_study_file_is_valid(name, fit_count):
    assert len(check_study(read_study(FORMAT1 / f"{name}.yaml"), FORMAT1).fits) == fit_count


def test_draws_have_the_published_moments_and_their_record(summary):
    fit = Fit.load(RESULTS / "fits/gibbs/draws.nc")
    expected = summary.loc["gibbs"]
    assert fit.draws.names == tuple(expected.index)
    assert fit.draws.iterations.tolist() == list(range(51, 201))
    np.testing.assert_allclose(fit.draws.pooled.mean(axis=0), expected["mean"], rtol=1e-12)
    assert (fit.record.engine, fit.record.seed, fit.record.settings["chains"]) == ("gibbs", 7, 2)
    assert fit.record.versions["crossbayes"] == "0.1.0"


def test_laplace_keeps_its_mode(summary):
    normal = Fit.load(RESULTS / "fits/laplace/draws.nc").extras["normal"]
    np.testing.assert_allclose(normal["mode"], summary.loc["laplace", "mean"], rtol=1e-12)


def test_dataset_reference_and_outcome_open(summary):
    dataset = Dataset.load(RESULTS / "data.npz")
    np.testing.assert_allclose(dataset.data["X"][:, 1], pd.read_csv(RESULTS / "data.csv")["x"])
    marginals = Reference.load(RESULTS / "reference.json").marginals
    assert marginals["tau"].mean == pytest.approx(summary.loc[("exact", "tau"), "mean"])
    assert "gibbs" in Outcome.load(RESULTS / "outcome.json").text


def test_batches_hold_the_gathered_replicates():
    paths = FORMAT1.glob("results/simulation/batches/gibbs/*/*.parquet")
    batches = pd.concat(read_batch(path).to_pandas() for path in paths)
    gathered = pd.read_parquet(FORMAT1 / "results/simulation/replicates.parquet")[batches.columns]
    assert len(batches) == 2 * 6 * 5
    order = ["seed", "parameter"]
    pd.testing.assert_frame_equal(
        batches.sort_values(order, ignore_index=True),
        gathered.sort_values(order, ignore_index=True),
    )


@pytest.mark.parametrize("name", ["fit", "multilevel_fit"])
def test_saved_fit_gives_the_same_effects_and_predictions(name):
    fitted = az.from_netcdf(FORMAT1 / f"{name}.nc")
    tables = {
        "effects": crossbayes.effects(fitted),
        "predictions": crossbayes.predict(fitted, {"x": [-1, 0.5], "g": ["a", "b"]}),
    }
    for title, table in tables.items():
        expected = pd.read_csv(FORMAT1 / f"{name}_{title}.csv")
        pd.testing.assert_frame_equal(
            table[expected.columns], expected, check_dtype=False, rtol=1e-9
        )
