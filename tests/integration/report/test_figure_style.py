from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st

from crossbayes.config.figures import FigureOptions
from crossbayes.report.figure_style import create_panels, save_figure


@given(st.floats(-3, 3), st.floats(0.1, 3), st.integers(-3, 4))
@example(6.1, 1.3, -3)
@example(-7.6, 10.8, -2)
def test_tick_labels_do_not_overlap(tmp_path_factory, low, width, power):
    figure, axes = create_panels(1, 3, left=1, gap=0.2)
    low, high = low * 10.0**power, (low + width) * 10.0**power
    axes[0, 0].set_xlim(low, high)
    save_figure(figure, tmp_path_factory.getbasetemp(), "ticks", FigureOptions())
    labels = [t for t in axes[0, 0].get_xticklabels() if low <= t.get_position()[0] <= high]
    assert len(labels) >= 2
    for left, right in pairwise(label.get_window_extent() for label in labels):
        assert left.x1 < right.x0
