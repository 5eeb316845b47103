"""Complex numbers and tuples in draws from memory and from files."""

import arviz_base
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from crossbayes.chains import read_chains
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError

Z = np.arange(16).reshape(2, 4, 2) * (1 - 2j)
NAMES = ("z_real[1]", "z_real[2]", "z_imag[1]", "z_imag[2]")


def test_from_variables_keeps_both_parts():
    draws = Draws.from_variables({"z": Z})
    assert draws.names == NAMES
    assert_array_equal(draws.values, np.concatenate([Z.real, Z.imag], axis=2))


def test_netcdf_keeps_both_parts(tmp_path):
    arviz_base.from_dict({"posterior": {"z": Z}}).to_netcdf(tmp_path / "z.nc", engine="h5netcdf")
    draws = read_chains(tmp_path / "z.nc")
    assert draws.names == NAMES
    assert_array_equal(draws.to_variables()["z_imag"], Z.imag)


def test_cmdstan_csv_has_the_same_names(tmp_path):
    header = "lp__,z.1.real,z.1.imag,z.2.real,z.2.imag,z_real.1,t:1,u.3:2.1.imag"
    (tmp_path / "z.csv").write_text(f"{header}\n0,1,2,3,4,1,5,6\n")
    draws = read_chains(tmp_path / "z.csv")
    expected = dict(zip(NAMES, [1, 3, 2, 4], strict=True)) | {"t_1": 5, "u_2_imag[3,1]": 6}
    assert dict(zip(draws.names, draws.pooled[0], strict=True)) == expected


def test_variable_named_like_component_must_equal_it(tmp_path):
    assert Draws.from_variables({"z": Z, "z_real": Z.real}).names == NAMES
    with pytest.raises(UserError, match="'z_real' names both"):
        Draws.from_variables({"z": Z, "z_real": Z.imag})
    (tmp_path / "z.csv").write_text("lp__,z.real,z.imag,z_real\n0,1,2,3\n")
    with pytest.raises(UserError, match="'z_real' names both"):
        read_chains(tmp_path / "z.csv")
