"""The Estimates and Traces sections of a hierarchical model with hundreds of parameters."""

import numpy as np
import pandas as pd
import pytest

from crossbayes.comparison.report import estimates
from crossbayes.comparison.report.differences import find_disagreeing_parameters
from crossbayes.comparison.table_specs import STUDY_TABLES
from crossbayes.comparison.tables import build_study_tables
from crossbayes.config.figures import FigureOptions
from crossbayes.pipeline.standalone_report import write_diagnosis_report
from crossbayes.report.blocks import Finding, Image, Table
from crossbayes.report.chapter import Chapter, read_sections
from crossbayes.results.layout import Layout
from crossbayes.results.reference import Reference
from crossbayes.study.outputs import Outputs
from tests.helpers.synthetic_posteriors import make_fit, simulate_ar1_chains


@pytest.fixture
def panel_titles(monkeypatch):
    """The titles in each saved figure, by name. Skipping the rasterization saves seconds."""
    titles = {}

    def record_titles(self, name, figure, caption):
        titles[name] = [t for a in figure.axes if (t := a.get_title() or a.get_title("left"))]
        return Image(name=name, caption=caption)

    monkeypatch.setattr(Chapter, "save_image", record_titles)
    return titles


def make_hierarchical_fit(name, seed, shift=0.0):
    x = simulate_ar1_chains(seed, 588, length=500)
    x[..., [12, 586]] += [shift / 2, shift]
    scalars = {"mu": x[..., 585], "tau": x[..., 586], "sigma": x[..., 587]}
    return make_fit(name, eta=x[..., 85:585], alpha=x[..., :85], **scalars)


def write_sections(fits, directory, **attributes):
    outputs = Outputs(Layout("test", directory), [fit.name for fit in fits])
    vars(outputs).update(all_fits=fits, **attributes)
    tables = build_study_tables(fits, None, Reference(), {})
    for spec in STUDY_TABLES:
        spec.write_frame(tables[spec.name], outputs.layout.tables)
    disagreeing = find_disagreeing_parameters(tables["summary"], tables["agreement"])
    estimates.add_estimates(chapter := Chapter(directory, FigureOptions()), outputs, disagreeing)
    estimates.add_traces(chapter, outputs, disagreeing)
    return chapter.sections[0].blocks, tables["summary"]


def read_tables(blocks):
    return [pd.DataFrame(b.rows, columns=b.header) for b in blocks if isinstance(b, Table)]


def test_shifted_hyperparameter_leads_tables_and_figures(tmp_path, panel_titles):
    fits = [make_hierarchical_fit("a", 1), make_hierarchical_fit("b", 2, shift=2)]
    blocks, summary = write_sections(fits, tmp_path)
    assert "in tau and 1 of the 85 elements of alpha." in blocks[0].text
    for name in ("densities", "intervals"):
        assert panel_titles[name][:4] == ["tau ≠", "alpha[13] ≠", "mu", "sigma"]
    assert panel_titles["trace_b"][:4] == ["tau", "alpha[13]", "mu", "sigma"]

    parameters, arrays = read_tables(blocks)
    assert list(parameters["parameter"].unique()[:4]) == ["tau", "alpha[13]", "mu", "sigma"]
    counts = arrays[["array", "elements", "disagree"]].to_numpy().tolist()
    assert counts == [["alpha", "85", "1"], ["eta", "500", "0"]]
    assert arrays["largest difference"][0] == "alpha[13]: b − a"
    assert float(arrays["shift (sd)"][0]) == pytest.approx(1, abs=0.15)
    eta = summary[summary["parameter"].str.startswith("eta")]
    assert arrays["R-hat"][1] == f"{eta['rhat'].max():.3f}"
    assert arrays["tail ESS"][1] == f"{eta['ess_tail'].min():,.0f}"


def test_table_of_best_fit_keeps_every_fit_of_disagreeing_parameter(tmp_path, panel_titles):
    x, y = simulate_ar1_chains(1, 22), simulate_ar1_chains(2, 22)
    fits = [
        make_fit("a", alpha=x[..., :20], tau=x[..., 20]),
        make_fit("b", alpha=y[..., :20], tau=y[..., 20] + 2, extra=y[..., 21]),
    ]
    attributes = {"model": True, "best_fit": fits[0], "truth": {}, "reference": None}
    blocks, _ = write_sections(fits, tmp_path, posterior=None, **attributes)
    rows = read_tables(blocks)[0][["parameter", "fit"]].to_numpy().tolist()
    assert rows[:4] == [["tau", "a"], ["tau", "b"], ["alpha[1]", "a"], ["alpha[2]", "a"]]


def test_few_parameters_have_no_marks_and_no_array_table(tmp_path, panel_titles):
    chains = [simulate_ar1_chains(1, 3), simulate_ar1_chains(2, 3) + np.array([0, 0, 2])]
    fits = [
        make_fit(n, beta=x[..., :2], sigma=x[..., 2]) for n, x in zip("ab", chains, strict=True)
    ]
    blocks, _ = write_sections(fits, tmp_path)
    assert panel_titles["densities"] == ["beta[1]", "beta[2]", "sigma"]
    assert len(read_tables(blocks)) == 1
    assert not any(isinstance(block, Finding) for block in blocks)


def test_diagnose_shows_scalars_and_unconverged_element(tmp_path):
    x = simulate_ar1_chains(1, 88, length=500)
    x[0, :, 59] += 3
    x[..., 0] = 0  # a corner constraint
    names = [*(f"alpha[{i}]" for i in range(1, 86)), "mu", "tau", "sigma"]
    frame = pd.DataFrame(x.reshape(-1, 88), columns=names)
    frame.assign(chain=np.repeat([1, 2, 3, 4], 500)).to_csv(tmp_path / "draws.csv", index=False)
    write_diagnosis_report([tmp_path / "draws.csv"], layout := Layout("test", tmp_path))
    sections = read_sections(layout.get_chapter_directory("diagnostics"))
    parameters, arrays = read_tables(next(s for s in sections if s.title == "Estimates").blocks)
    assert list(parameters["parameter"][:3]) == ["mu", "tau", "sigma"]
    assert "alpha[60]" in set(parameters["parameter"])
    assert list(arrays) == ["array", "elements", "mixes worst", "R-hat", "bulk ESS", "tail ESS"]
    assert list(arrays.iloc[0, :3]) == ["alpha", "85", "alpha[60]"]
