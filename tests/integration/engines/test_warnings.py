"""An engine's warnings reach the log and the record."""

import pytest

from crossbayes.engines.shared.r import worker
from crossbayes.utils.errors import FitError
from tests.helpers.censored_datasets import CASES
from tests.helpers.studies import run_engine

SAMPLER = """import warnings

def chain(data, start, rng, sampling):
    warnings.warn(f"step size is small in {__file__}", RuntimeWarning)
    warnings.warn("an old argument", FutureWarning)
    if data["fails"]:
        raise ValueError("no draws")
    return {"mu": rng.normal(size=sampling.kept)}
"""


@pytest.mark.filterwarnings("default")
@pytest.mark.gibbs
def test_python_warnings_reach_the_record_and_the_log_of_each_fit(tmp_path, capsys):
    (tmp_path / "gibbs.py").write_text(SAMPLER)
    for _ in range(2):
        record = run_engine("gibbs", {"fails": 0}, model=tmp_path).record
        assert record.warnings == ["step size is small in gibbs.py"]
        assert capsys.readouterr().err.count("Warning from gibbs: step size") == 1
    with pytest.raises(FitError, match="no draws"):
        run_engine("gibbs", {"fails": 1}, model=tmp_path)
    assert "step size" in capsys.readouterr().err


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.r
def test_r_warnings_come_from_every_chain_and_survive_an_error(tmp_path, threads):
    script = tmp_path / "engine.R"
    script.write_text("""sample_chains <- function(request) {
      message("Defining model"); message("  [Note] Routine.")
      message("  [Warning] First\\n   and second line."); cat("warning: printed\\n")
      if (request$fails) stop("No draws.")
      run_chains(request, function(chain) {
        warning("Chain ", chain)
        list(draws = 0, compile_seconds = 0, sampling_seconds = 0)
      })
    }""")
    request = {"seeds": [1, 2], "threads": threads, "fails": False}
    expected = ["Chain 1", "Chain 2", "First and second line.", "printed"]
    assert worker.send_request(script, request)["warnings"] == expected
    with pytest.raises(FitError, match=r"No draws\.\nWarning: First and second line"):
        worker.send_request(script, request | {"fails": True})


@pytest.mark.jags
@pytest.mark.r
def test_routine_jags_fit_has_no_warnings():
    assert run_engine("jags", CASES["base"]).record.warnings == []
