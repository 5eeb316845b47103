"""The report's section on agreement, from stored results."""

from crossbayes.comparison.quadrature.exact_posterior import compute_exact_reference
from crossbayes.comparison.report.agreement import add_agreement
from crossbayes.comparison.table_specs import AGREEMENT
from crossbayes.config.figures import FigureOptions
from crossbayes.report.chapter import Chapter
from crossbayes.results.fit import Fit, Record
from crossbayes.results.layout import Layout
from crossbayes.study.outputs import Outputs
from tests.helpers.synthetic_posteriors import (
    compute_verdicts,
    make_ar1_cholesky,
    make_fit,
    make_normal_posterior,
    simulate_ar1_chains,
)


def build_section_blocks(fits, posterior, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reference = compute_exact_reference(posterior)
    outputs = Outputs(Layout("test"), [fit.name for fit in fits])
    vars(outputs).update(all_fits=fits, posterior=posterior, reference=reference)
    table = compute_verdicts(fits, posterior, reference).reset_index()
    AGREEMENT.write_frame(table, outputs.layout.tables)
    add_agreement(chapter := Chapter(tmp_path, FigureOptions()), outputs)
    return chapter.sections[0].blocks


def test_section_describes_exact_reference_and_skipped_checks(tmp_path, monkeypatch):
    fits = [
        make_fit("correct", x=simulate_ar1_chains(1, 1), new=simulate_ar1_chains(2, 1)[..., 0]),
        make_fit("shifted", x=simulate_ar1_chains(3, 1) + 1),
        Fit("failed", Record(engine="given", failure="It timed out.")),
    ]
    description, _, table, *limits = build_section_blocks(
        fits, make_normal_posterior(make_ar1_cholesky(1, 0)), tmp_path, monkeypatch
    )
    assert "log evidence is 0.9189" in description.text
    assert [row[1] for row in table.rows] == ["agrees", "differs", "failed"]
    assert "Pareto k" not in table.header
    assert [limit.text for limit in limits] == [
        "correct and shifted: The engine gives no log density, so only the draws were checked.",
        "correct: The exact reference lacks new.",
    ]


def test_section_names_peers_without_reference_density(tmp_path, monkeypatch):
    fits = [make_fit("a", x=simulate_ar1_chains(1, 2)), make_fit("b", x=simulate_ar1_chains(2, 2))]
    description, rule, table = build_section_blocks(fits, None, tmp_path, monkeypatch)
    assert "no plain log density" in description.text
    assert "rank correlations" in rule.text
    assert [row[table.header.index("Against")] for row in table.rows] == ["b", "a"]
