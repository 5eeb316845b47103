import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.utils.errors import UserError
from crossbayes.utils.files import write_atomically

shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
names = st.sampled_from(["mu", "b", "sigma.y", "I(x/10)", "group[é]", "a:b", "z[7]", "NA"])


@given(st.dictionaries(names, shapes, min_size=1))
def test_a_stored_fit_comes_back_whole(tmp_path_factory, variables):
    rng = np.random.default_rng(1)
    arrays = {name: rng.normal(size=(2, 5, *shape)) for name, shape in variables.items()}
    flat = Draws.from_variables(arrays)
    draws = Draws(flat.names, flat.values, {"diverging": np.eye(2, 5, dtype=bool)}, 101, 3)
    record = Record(engine="e", seed=3, settings={"thin": 3}, sampling_seconds=0.5)
    path = tmp_path_factory.mktemp("fit") / "draws.nc"
    Fit("f", record, draws).save(path)
    loaded = Fit.load(path)
    assert (loaded.record, loaded.draws.names) == (record, draws.names)
    assert loaded.draws.iterations.tolist() == [101, 104, 107, 110, 113]
    np.testing.assert_array_equal(loaded.draws.values, draws.values)
    np.testing.assert_array_equal(loaded.draws.stats["diverging"], draws.stats["diverging"])


def test_matrix_elements_count_from_one_with_the_last_index_fastest():
    draws = Draws.from_variables({"m": np.arange(4).reshape(1, 1, 2, 2)})
    assert dict(zip(draws.names, draws.pooled[0], strict=True)) == {
        "m[1,1]": 0,
        "m[1,2]": 1,
        "m[2,1]": 2,
        "m[2,2]": 3,
    }


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="disk"), write_atomically(path) as partial:
        partial.write_text("ne")
        raise OSError("disk full")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("table.csv", "old")]


def test_a_truncated_file_is_named_with_the_remedy(tmp_path):
    path = tmp_path / "draws.nc"
    Fit("f", Record(engine="e"), Draws.from_variables({"mu": np.zeros((2, 500))})).save(path)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(UserError, match=r"draws\.nc is truncated or damaged\. Delete it"):
        Fit.load(path)
