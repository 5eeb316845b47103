import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import crossbayes
from crossbayes.commands import fit
from crossbayes.commands.main import main
from crossbayes.config.loader import read_study
from crossbayes.results.tables import read_table
from crossbayes.study.validation import check_study
from crossbayes.utils.errors import UserError
from crossbayes.utils.install_paths import ROOT_DIRECTORY

LAB = """Site survey;;;

Blei (µg);Höhe;Ort;sigma
<0,5;1;=SUM(A1);3
0,9;2;<b>B</b>;1
<0,5;3;=SUM(A1);4
1,8;4;<b>B</b>;1
1,6;5;<b>B</b>;5
2,9;6;=SUM(A1);9
;7;=SUM(A1);2
3,9;8;<b>B</b>;6
3,1;9;=SUM(A1);5
>4;10;<b>B</b>;3
<0,5;2;C;5
2,2;7;=SUM(A1);8
"""
FORMULA = "log(`Blei (µg)`) ~ Höhe + Ort + sigma"


@pytest.fixture
def directory(tmp_path, monkeypatch):
    (tmp_path / "lab 2024.csv").write_text(LAB, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def started_studies(monkeypatch):
    """The studies that the command would pass to Snakemake."""
    studies = []
    monkeypatch.setattr(fit, "run_workflow", lambda study, *_: studies.append(study))
    return studies


def run_command(*arguments):
    return main(["fit", "lab 2024.csv", *arguments, "--engines", "gibbs"])


def test_study_file_contains_options(directory, started_studies):
    assert run_command(FORMULA, "--lower", "0.5", "--prior", "Höhe", "-1", "2", "--seed", "3") == 0
    assert started_studies == [directory / "lab_2024.yaml"]
    assert yaml.safe_load(started_studies[0].read_bytes()) == {
        "name": "lab_2024",
        "model": "tobit",
        "seed": 3,
        "data": {"file": "./lab 2024.csv", "formula": FORMULA, "lower": 0.5},
        "priors": {"terms": {"Höhe": {"mean": -1, "sd": 2}}},
        "fits": ["gibbs"],
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["`Blei (µg)` ~ Hohe"], "Did you mean 'Höhe'"),
        ([FORMULA, "--upper", "0"], "Row 5, column 'Blei (µg)'"),
        ([FORMULA, "--lower", "nan"], "finite"),
        ([FORMULA, "--prior", "Ort", "0", "1"], "no term 'Ort'"),
        ([FORMULA, "--predict", "new.csv"], "new.csv: There is no column 'Ort'"),
        ([FORMULA, "--iterations", "10"], "burn_in"),
        ([FORMULA, "--name", "../up"], "cannot name a directory"),
    ],
)
def test_invalid_input_starts_no_workflow_and_writes_no_file(
    directory, started_studies, capsys, arguments, message
):
    (directory / "new.csv").write_text("Höhe\n1\n", encoding="utf-8")
    assert run_command(*arguments) == 1
    assert message in capsys.readouterr().err
    assert not started_studies
    assert len(list(directory.iterdir())) == 2


def test_replacing_different_study_requires_overwrite(directory, started_studies, capsys):
    assert run_command(FORMULA) == run_command(FORMULA) == 0
    first = started_studies[0].read_bytes()
    assert run_command("`Blei (µg)` ~ Höhe") == 1
    assert "differs in formula" in capsys.readouterr().err
    assert run_command("`Blei (µg)` ~ Höhe", "--name", "other") == 0
    assert started_studies[0].read_bytes() == first
    assert run_command("`Blei (µg)` ~ Höhe", "--overwrite") == 0
    assert "Replaced the study" in capsys.readouterr().out


@pytest.mark.parametrize("formula", ["y ~ . - 1", "y ~ .^2", "y ~ a * ."])
def test_dot_expands_to_the_files_columns(directory, started_studies, formula):
    values = np.random.default_rng(0).normal(size=(20, 3))
    pd.DataFrame(values, columns=["y", "a", "b"]).to_csv("dot.csv", index=False)
    assert main(["fit", "dot.csv", formula, "--engines", "laplace"]) == 0
    assert read_study(started_studies[0])["data"]["formula"] == formula


def test_command_prints_input_warnings_before_sampling(directory, started_studies, capsys):
    assert run_command(FORMULA, "--prior", "Höhe", "50", "0.1") == 0
    output = capsys.readouterr().out
    for expected in ("Dropped 1 row", "unbounded: The data do not", "prior conflict: The prior"):
        assert expected in output


def test_existing_results_and_input_file_are_not_overwritten(directory, started_studies, capsys):
    (directory / "results" / "lab_2024").mkdir(parents=True)
    (directory / "results" / "lab_2024" / "data.npz").touch()
    assert run_command(FORMULA) == 1
    assert "holds the results of another" in capsys.readouterr().err
    inside = (directory / "lab 2024.csv").rename(directory / "results" / "lab_2024" / "data.csv")
    assert main(["fit", str(inside), FORMULA, "--name", "lab_2024", "--overwrite"]) == 1
    assert "would replace" in capsys.readouterr().err


def test_default_priors_depend_on_data_source(directory):
    def validate_study(**data):
        return check_study({"name": "a", "fits": ["laplace"], "data": data}, directory).settings

    assert validate_study().priors["beta"] == {"mean": 0, "sd": 10}
    assert validate_study(file="lab 2024.csv", formula=FORMULA).priors["beta"] is None
    with pytest.raises(UserError, match="not both"):
        validate_study(file="lab 2024.csv", formula=FORMULA, simulate={"n": 5})
    with pytest.raises(UserError, match="`lower` needs a `file`"):
        validate_study(lower=0)


@pytest.mark.gibbs
@pytest.mark.laplace
@pytest.mark.filterwarnings("ignore:Dropped|The data do not bound|Not converged")
def test_command_writes_report_and_matches_python_fit(directory):
    (directory / "new.csv").write_text("Höhe,Ort,sigma\n5,C,1\n", encoding="utf-8")
    sampling = ["--iterations", "3000", "--burn-in", "500", "--engines", "gibbs,laplace"]
    arguments = ["fit", "lab 2024.csv", FORMULA, "--predict", "new.csv", *sampling]
    subprocess.run([sys.executable, "-m", "crossbayes", *arguments], check=True)
    assert (directory / "lab 2024.csv").read_text(encoding="utf-8") == LAB

    reports = directory / "reports" / "lab_2024"
    text = (reports / "report.md").read_text(encoding="utf-8")
    assert text.split("\n## ")[1].startswith("What was read")
    assert "11 rows used, 1 dropped: 7 exact, 3 left-censored and 1 right-censored" in text
    assert "The data do not bound Ort=C" in text
    assert "<b>B</b>" not in (reports / "index.html").read_text(encoding="utf-8")
    assert "'=SUM(A1)" in (directory / "results/lab_2024/data.csv").read_text(encoding="utf-8")
    for name in ("predictions", "checks", "loo", "sensitivity"):
        assert not read_table(reports / "tables" / f"{name}.csv").empty

    fitted = crossbayes.fit("lab 2024.csv", FORMULA)
    stored = xr.load_datatree(directory / "results/lab_2024/fits/gibbs/draws.nc", engine="h5netcdf")
    np.testing.assert_allclose(stored.posterior["`sigma`"], fitted.posterior["`sigma`"], rtol=1e-6)
    effects = read_table(reports / "tables" / "effects.csv")
    assert list(effects)[:7] == ["fit", "term", "effect", "mean", "sd", "q2.5", "q97.5"]
    gibbs_effects = effects.query("fit == 'gibbs'").drop(columns="fit")
    pd.testing.assert_frame_equal(gibbs_effects, crossbayes.effects(fitted), check_dtype=False)


@pytest.mark.gibbs
def test_documented_python_and_priors_examples_run(monkeypatch, capsys):
    monkeypatch.chdir(ROOT_DIRECTORY)
    page = (ROOT_DIRECTORY / "docs" / "own-data.md").read_text(encoding="utf-8")
    python, priors = (
        re.search(rf"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "yaml")
    )
    exec(python, {})
    assert "probability_uncensored" in capsys.readouterr().out
    study = read_study(ROOT_DIRECTORY / "examples" / "hours.yaml") | yaml.safe_load(priors)
    assert study["data"]["formula"] in page
    checked = check_study(study | {"fits": ["laplace"]}, ROOT_DIRECTORY / "examples")
    data = checked.model.data.load(checked.settings.data, checked.settings.priors, 1).data
    assert dict(zip(data["terms"], data["beta_sd"], strict=True))["age"] == 20
    assert (data["beta_sd"][0], data["tau_rate"]) == (1000, 1e6)
