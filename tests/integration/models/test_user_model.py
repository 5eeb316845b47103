"""A user's model directory: default data, parameter selection, and the report."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from crossbayes.commands.main import main
from crossbayes.config.loader import read_study
from crossbayes.data.dataset import Dataset
from crossbayes.engines.runner.fit import run_fit
from crossbayes.model.loader import list_bundled_models
from crossbayes.pipeline.jobs import reference
from crossbayes.pipeline.planning.simulation import SimulationPlan
from crossbayes.results.layout import Layout
from crossbayes.results.tables import read_table
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import FitError
from crossbayes.utils.install_paths import ROOT_DIRECTORY
from tests.helpers.engine_cases import mark_engine
from tests.helpers.files import write_files
from tests.helpers.studies import load_dataset, run_single_fit

# A 2 × 3 matrix of means, whose first element is fixed.
BUGS = """model {
  b[1, 1] <- 0
  for (j in 2:3) { b[1, j] ~ dnorm(m[1, j], 1) }
  for (j in 1:3) { b[2, j] ~ dnorm(m[2, j], 1) }
  sd.b ~ dunif(0, 1)
  for (j in 1:2) { v[j] ~ dnorm(0, 1) }
  only_here ~ dnorm(0, 1)
}"""
NUMPYRO = """import numpyro
import numpyro.distributions as dist

def model(data):
    z = numpyro.sample("z", dist.Normal(data["m"], 1))
    numpyro.deterministic("b", z.at[0, 0].set(0))
    numpyro.sample("sd_b", dist.Uniform(0, 1))
    numpyro.sample("v", dist.Normal().expand([3]))
"""
MEANS = [[0, 10, 20], [30, 40, 50]]
SETTINGS = {"name": "own", "model": "./model", "sampling": {"iterations": 2_500, "burn_in": 500}}


def build_user_study(directory, files, **settings):
    write_files(directory, {"model/model.bug": BUGS} | files)
    return check_study(SETTINGS | {"fits": ["jags"]} | settings, directory)


def read_contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def run_workflow(directory, name="own"):
    before = read_contents(directory / "model")
    command = [sys.executable, "-m", "crossbayes", "run", "study.yaml", "--", "--cores", "1"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert read_contents(directory / "model") == before
    layout = Layout(name, directory)
    verdicts = read_table(layout.get_table_path("agreement")).set_index("fit")
    return verdicts, layout.markdown.read_text(encoding="utf-8").replace("\\", "")


@pytest.mark.jags
def test_a_listed_parameter_that_a_fit_lacks_is_named(tmp_path):
    study = build_user_study(tmp_path, {}, data={"values": {"m": MEANS}}, parameters=["b", "sd_bb"])
    with pytest.raises(FitError, match=r"no 'sd_bb'.* Did you mean 'sd_b'"):
        run_single_fit(study)


@pytest.mark.laplace
def test_parameters_key_selects_shown_columns_with_density():
    settings = {"name": "t", "fits": ["laplace"], "parameters": ["beta1", "sigma"]}
    fit = run_single_fit(check_study(settings, ROOT_DIRECTORY))
    assert fit.draws.names == ("beta1", "sigma")
    assert fit.auxiliary.names == ("beta0", "tau", "sigma2")


@pytest.mark.parametrize(
    ("engine", "file", "text", "message"),
    [
        mark_engine(
            "stan", "model.stan", "parameters {\n  real a\n}\nmodel {}", r"model.stan', line 3"
        ),
        mark_engine(
            "jags", "model.bug", "model {\n  a ~ dnorm(0, 1))\n}", r"(?s)model.bug.*line 2"
        ),
        mark_engine(
            "numpyro", "numpyro_model.py", "\ndef model(data:\n", r"numpyro_model.py, line 2"
        ),
        mark_engine(
            "numpyro", "numpyro_model.py", "def model(d):\n  d['q']", r"line 2: KeyError: 'q'"
        ),
    ],
)
def test_model_file_error_names_file_and_line(tmp_path, engine, file, text, message):
    study = build_user_study(tmp_path, {f"model/{file}": text}, fits=[engine])
    with pytest.raises((FitError, SyntaxError), match=message):
        run_fit(study.fits[0], study.model, {}, 1)


@pytest.mark.parametrize(
    ("density", "message"),
    [
        ("parameters = log_likelihood = print", "no function `log_prior`"),
        (
            "parameters = log_prior = log_likelihood = lambda d: d['X']",
            "density.py, line 1: KeyError",
        ),
    ],
)
def test_density_error_names_file(tmp_path, monkeypatch, density, message):
    write_files(tmp_path, {"model/density.py": density})
    monkeypatch.chdir(tmp_path)
    Dataset({"n": 1}).save(Layout("own").dataset)
    with pytest.raises(FitError, match=message):
        reference.run_job("own", tmp_path / "model")


def test_a_file_that_the_simulator_reads_is_part_of_its_batches_settings(tmp_path, monkeypatch):
    settings = """from crossbayes.authoring import InputFile, Settings
class Simulate(Settings):
    errors: InputFile
class Data(Settings):
    simulate: Simulate
"""
    files = {"model/settings.py": settings, "model/data.py": ""}
    monkeypatch.chdir(tmp_path)
    directories = set()
    for errors in ("1", "10"):
        data = {"simulate": {"errors": "e.txt"}}
        plan = SimulationPlan(
            build_user_study(tmp_path, files | {"e.txt": errors}, data=data, replicates=2)
        )
        directories |= {*plan.get_batch_directories("jags").values()}
    assert len(directories) == 2


@pytest.mark.slow
@pytest.mark.jags
@pytest.mark.numpyro
def test_two_files_and_data_get_a_verdict_and_mismatches_are_named(tmp_path):
    settings = SETTINGS | {"data": {"file": "d.json"}, "fits": ["jags", "numpyro"]}
    files = {"model/model.bug": BUGS, "model/numpyro_model.py": NUMPYRO}
    files |= {"d.json": json.dumps({"m": MEANS}), "study.yaml": json.dumps(settings)}
    write_files(tmp_path, files)
    verdicts, report = run_workflow(tmp_path)
    assert set(verdicts["verdict"]) == {"inconclusive"}
    assert "v is v[1] to v[2] in jags and v[1] to v[3] in numpyro" in report
    assert "only_here: not in numpyro" in report
    assert "no density.py" in report
    assert "no simulator" in report

    settings |= {"parameters": ["b", "sd.b"], "exclude": ["only_here", "v"]}
    write_files(tmp_path, {"study.yaml": json.dumps(settings)})
    verdicts, report = run_workflow(tmp_path)
    assert set(verdicts["verdict"]) == {"agrees"}
    means = read_table(Layout("own", tmp_path).get_table_path("summary")).set_index(
        ["fit", "parameter"]
    )
    expected = {"b[1,2]": 10, "b[1,3]": 20, "b[2,1]": 30, "b[2,2]": 40, "b[2,3]": 50, "sd_b": 0.5}
    for fit in settings["fits"]:
        assert means["mean"][fit].to_dict() == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
@pytest.mark.jags
@pytest.mark.stan
def test_documented_example_detects_its_porting_error(tmp_path):
    page = (ROOT_DIRECTORY / "docs" / "own-model.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"(?m)^`([\w./]+)`.*:\n\n```\w+\n((?s:.*?))```", page))
    write_files(tmp_path, {name: text for name, text in files.items() if "density" not in name})
    verdicts, _ = run_workflow(tmp_path, "study")
    assert set(verdicts["verdict"]) == {"inconclusive"}
    assert set(verdicts["parameter"]) == {"sigma"}
    [line] = re.findall(r"(?m)^reference: .*\n", page)
    draws_path = Layout("study", tmp_path).get_draws_path("stan")
    modified_time = draws_path.stat().st_mtime_ns
    write_files(tmp_path, {"study.yaml": files["study.yaml"] + line})
    verdicts, _ = run_workflow(tmp_path, "study")
    assert verdicts["verdict"].to_dict() == {"jags": "agrees", "stan": "differs"}
    assert draws_path.stat().st_mtime_ns == modified_time
    write_files(tmp_path, files)
    verdicts, _ = run_workflow(tmp_path, "study")
    assert verdicts["verdict"].to_dict() == {"jags": "agrees", "stan": "differs"}
    assert "prior" in verdicts["reason"]["stan"]


@pytest.mark.parametrize("model", [None, *list_bundled_models()])
def test_init_writes_self_contained_study_and_never_overwrites(tmp_path, model, capsys):
    directory = tmp_path / "my study"
    command = ["init", str(directory), *(["--model", model] if model else [])]
    assert main(command) == 0
    study = check_study(read_study(directory / "study.yaml"), directory)
    assert study.model.directory == directory / "model"
    assert len(load_dataset(study).data["y"]) > 1

    (directory / "study.yaml").write_text("mine")
    before = read_contents(directory)
    assert main(command) == 1
    assert "nothing was written" in capsys.readouterr().err
    assert read_contents(directory) == before
    assert not list(directory.rglob("__pycache__"))


@pytest.mark.jags
@pytest.mark.numpyro
def test_starter_implementations_agree(tmp_path):
    main(["init", str(tmp_path)])
    settings = read_study(tmp_path / "study.yaml")
    first, second = (
        run_single_fit(check_study(settings | {"fits": [engine]}, tmp_path)).draws
        for engine in ("jags", "numpyro")
    )
    assert first.names == second.names == ("beta[1]", "beta[2]", "sigma")
    difference = first.pooled.mean(axis=0) - second.pooled.mean(axis=0)
    assert (np.abs(difference) < 0.1 * first.pooled.std(axis=0)).all()
