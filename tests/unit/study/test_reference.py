"""The study key `reference`."""

from dataclasses import replace

import pytest

from crossbayes.engines import jags
from crossbayes.pipeline.planning.plan import Plan
from crossbayes.utils.errors import UserError
from tests.helpers.files import write_files
from tests.helpers.studies import build_study


@pytest.fixture
def build_user_study(tmp_path):
    write_files(tmp_path, {"model/model.bug": "", "model/model.stan": ""})

    def build(**settings):
        return build_study(["jags", "stan", "advi"], tmp_path, **{"model": "./model"} | settings)

    return build


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"reference": "jag"}, "there is no fit 'jag'. Did you mean 'jags'"),
        ({"reference": "advi"}, "'advi' is an approximation"),
        ({"reference": "jags", "replicates": 5}, "a simulation study"),
        ({"reference": "jags", "model": "tobit"}, "the model 'tobit' has a density.py"),
    ],
)
def test_invalid_reference_is_rejected(build_user_study, settings, message):
    with pytest.raises(UserError, match=f"reference: {message}"):
        build_user_study(**settings)


def test_reference_cannot_be_skipped(build_user_study, monkeypatch):
    monkeypatch.setattr(jags, "ENGINE", replace(jags.ENGINE, missing=lambda: "it needs JAGS"))
    assert "jags" in build_user_study(reference="stan", skip_missing_engines=True).skipped_fits
    with pytest.raises(UserError, match="reference: the engine of 'jags' is not installed"):
        build_user_study(reference="jags", skip_missing_engines=True)


def test_changing_reference_reruns_tables_and_no_fit(build_user_study):
    first, second = (Plan(build_user_study(reference=name)).jobs for name in (None, "stan"))
    changed = {name for name in first if first[name].key != second[name].key}
    assert changed == {"tables", "chapter_comparison", "chapter_diagnostics", "report"}
    assert second["tables"].arguments["reference_name"] == "stan"
