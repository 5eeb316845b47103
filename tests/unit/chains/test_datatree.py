import arviz_base
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from crossbayes.chains import read_chains
from crossbayes.utils.errors import UserError

THETA = np.random.default_rng(0).normal(size=(2, 40, 3))
FLAGS = THETA[:, :, 0] > 1


@pytest.fixture
def tree():
    stats = {"diverging": FLAGS, "maxdepth_reached": ~FLAGS}
    groups = {"posterior": {"theta": THETA}, "sample_stats": stats, "prior": {"theta": THETA + 9}}
    return arviz_base.from_dict(groups, coords={"school": list("ABC")}, dims={"theta": ["school"]})


def test_netcdf_is_detected_regardless_of_suffix(tree, tmp_path):
    tree.to_netcdf(tmp_path / "fit.txt", engine="h5netcdf")
    draws = read_chains(tmp_path / "fit.txt")
    assert draws.names == ("theta[1]", "theta[2]", "theta[3]")
    assert_array_equal(draws.values, THETA)
    assert_array_equal(draws.stats["reached_max_treedepth"], ~FLAGS)


def test_stats_are_aligned_with_trimmed_posterior(tree, tmp_path):
    tree["posterior"] = tree["posterior"].to_dataset().isel(draw=slice(10, None))
    tree.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    assert_array_equal(read_chains(tmp_path / "fit.nc").stats["diverging"], FLAGS[:, 10:])


def test_truncated_file_or_missing_posterior_is_rejected(tree, tmp_path):
    path = tmp_path / "fit.nc"
    tree.drop_nodes("posterior").to_netcdf(path, engine="h5netcdf")
    with pytest.raises(UserError, match=r"fit\.nc: There is no `posterior`"):
        read_chains(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(UserError, match=r"fit\.nc is damaged"):
        read_chains(path)


def test_thinning_preserves_divergences(tree, tmp_path):
    tree["posterior"] = tree["posterior"].to_dataset().isel(draw=slice(0, 30, 2))
    tree.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    expected = FLAGS[:, :30].reshape(2, 15, 2).any(axis=2)
    assert_array_equal(read_chains(tmp_path / "fit.nc").stats["diverging"], expected)


def test_compound_step_divergences_are_merged(tmp_path):
    groups = {"posterior": {"theta": THETA}, "sample_stats": {"diverging": THETA > 1}}
    arviz_base.from_dict(groups).to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    assert_array_equal(read_chains(tmp_path / "fit.nc").stats["diverging"], (THETA > 1).any(axis=2))


def test_thinning_preserves_divergences_before_first_kept_draw(tree, tmp_path):
    tree["posterior"] = tree["posterior"].to_dataset().isel(draw=slice(9, None, 10))
    tree["sample_stats"]["diverging"].values = np.tile(np.arange(40) == 3, (2, 1))
    tree.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    assert read_chains(tmp_path / "fit.nc").stats["diverging"].sum() == 2
