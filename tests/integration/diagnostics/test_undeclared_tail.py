"""Three schools with flat priors, where mu and tau have no mean, without `tail_index`."""

import pandas as pd
import pytest

from crossbayes.comparison.tables import build_study_tables
from crossbayes.model.posterior import Posterior
from crossbayes.results.reference import Reference
from crossbayes.simulation.replicate import Experiment
from tests.helpers.studies import load_dataset, load_example, run_single_fit

pytestmark = pytest.mark.jags


@pytest.fixture(autouse=True)
def remove_tail_index(monkeypatch):
    monkeypatch.setattr(Posterior, "get_tail_indices", lambda self: {})


def test_study_summary_has_no_mean_for_mu_and_tau():
    study = load_example("three_schools", fits=["jags"])
    posterior = Posterior.from_model(study.model, load_dataset(study).data)
    summary = build_study_tables([run_single_fit(study)], posterior, Reference(), {})["summary"]
    assert summary.loc[summary["mean"].isna(), "parameter"].tolist() == ["mu", "tau"]
    assert summary.loc[summary["sd"].isna(), "parameter"].tolist() == ["mu", "tau"]


def test_replicate_has_no_mean_for_mu_and_tau():
    study = load_example("three_schools", fits=["jags"], data={"simulate": {"se": [15, 10, 16]}})
    settings = study.settings
    experiment = Experiment(study.model, study.fits[0], "", settings.data, settings.priors, 1)
    rows = pd.DataFrame(experiment.run_replicate(1))
    assert rows.loc[rows["mean"].isna(), "parameter"].tolist() == ["mu", "tau"]
    assert rows["q97.5"].notna().all()
