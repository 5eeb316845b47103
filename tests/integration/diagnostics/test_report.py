import numpy as np
import pytest

from crossbayes.config.figures import FigureOptions
from crossbayes.diagnostics.report.chapter import write
from crossbayes.diagnostics.table_specs import CROSS_CORRELATION
from crossbayes.report.blocks import Collapsible, Finding, Image, Table, Tone
from crossbayes.report.chapter import write_chapter
from crossbayes.results.fit import Fit, Record
from crossbayes.results.layout import Layout
from crossbayes.study.outputs import Outputs
from tests.helpers.synthetic_posteriors import make_fit


def simulate_hierarchical_fit(name, group_count, seed=0, kind="mcmc", diverges=False, shift=0):
    rng = np.random.default_rng(seed)
    tau = rng.exponential(size=(2, 600))
    theta = tau[..., None] * rng.normal(size=(2, 600, group_count))
    theta[0, :, -1] += shift
    stats = {"diverging": (tau < 0.02) & diverges, "energy": rng.normal(size=tau.shape)}
    return make_fit(name, stats, kind=kind, tau=tau, theta=theta)


def build_chapter_blocks(directory, fits):
    layout = Layout("study", directory)
    for fit in fits:
        fit.save(layout.get_draws_path(fit.name))
    outputs = Outputs(layout, [fit.name for fit in fits])
    with write_chapter(directory / "chapter", FigureOptions()) as chapter:
        write(chapter, outputs)
    return [block for section in chapter.sections for block in section.blocks]


def flatten_blocks(blocks):
    nested = (flatten_blocks(b.blocks) if isinstance(b, Collapsible) else [b] for b in blocks)
    return [block for group in nested for block in group]


def test_each_mcmc_fit_has_a_finding_and_pairs_plot_is_not_collapsed(tmp_path):
    fits = [
        simulate_hierarchical_fit("good", 3),
        simulate_hierarchical_fit("funnel", 3, diverges=True),
        simulate_hierarchical_fit("normal", 3, kind="approximation"),
        Fit("broken", Record(engine="e", failure="It failed.")),
    ]
    blocks = build_chapter_blocks(tmp_path, fits)
    findings = [(block.label, block.tone) for block in blocks if isinstance(block, Finding)]
    assert findings == [("good", Tone.GOOD), ("funnel", Tone.BAD)]
    assert [block.name for block in blocks if isinstance(block, Image)] == ["divergent_pairs"]
    assert "energy" in [block.name for block in flatten_blocks(blocks) if isinstance(block, Image)]
    written = CROSS_CORRELATION.read_frame(tmp_path / "chapter")
    [pooled] = written.query(
        "fit == 'good' and chain.isna() and parameter == 'tau' and other == 'theta[1]'"
    ).correlation
    assert pooled == pytest.approx(np.corrcoef(fits[0].draws.pooled.T)[0, 1])


def test_large_study_is_truncated_to_worst_fits_and_parameters(tmp_path):
    fits = [simulate_hierarchical_fit(f"fit{i}", 30, i) for i in range(9)] + [
        simulate_hierarchical_fit("big", 300, shift=1)
    ]
    blocks = flatten_blocks(build_chapter_blocks(tmp_path, fits))
    tables = [block.rows for block in blocks if isinstance(block, Table)]
    assert max(map(len, tables)) <= 200
    assert sum(["big", "theta[300]"] in [row[:2] for row in rows] for rows in tables) == 2
    assert sum(path.stat().st_size for path in tmp_path.glob("chapter/*.png")) < 1_500_000


def test_study_without_mcmc_fit_has_no_section(tmp_path):
    assert (
        build_chapter_blocks(
            tmp_path, [simulate_hierarchical_fit("normal", 2, kind="approximation")]
        )
        == []
    )
