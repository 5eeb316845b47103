import numpy as np
import PIL.Image

from crossbayes.report.blocks import Image, Section, SectionOrder
from crossbayes.report.html import render_page


def test_large_figures_are_downscaled_to_page_size_limit(tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (1500, 2000, 3), dtype=np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "noise.png", compress_level=1)
    section = Section(
        title="t", order=SectionOrder.TRACES, blocks=[Image(name="noise", caption="c")]
    )
    page = render_page("t", "s", [section], [*tmp_path.glob("*.png")])
    assert 100_000 < len(page) < 5_000_000
