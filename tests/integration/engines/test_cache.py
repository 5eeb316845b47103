"""A cache entry is used only if it is intact and computes what the model computes now."""

import sys

import numba
import numpy as np
import pytest

from crossbayes.model.hook_loader import import_file
from tests.helpers.file_corruption import CORRUPTIONS
from tests.helpers.studies import run_engine

NUMPYRO = """import numpy as np
import numpyro
import numpyro.distributions as dist
import external_helper
FIXED = ()
calls = []
def model(data):
    calls.append(1)
    mu = numpyro.sample("mu", dist.Normal(np.load(external_helper.DATA_FILE)[2500], 0.01))
    numpyro.deterministic("scaled", external_helper.scale(mu))
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_numba_file_is_rebuilt(tmp_path, monkeypatch, corruption, suffix):
    from crossbayes.engines.shared.numba.cache import enable_cache_checksums

    def count_cache_hits():
        compiled = numba.njit(cache=True)(function)
        assert compiled(2) == 3
        return compiled.stats.cache_hits.total()

    enable_cache_checksums()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "source.py").write_text("def increment(x):\n    return x + 1\n")
    function = import_file(tmp_path / "source.py").increment
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


@pytest.mark.slow
@pytest.mark.numpyro
def test_numpyro_program_follows_external_helpers_and_data_files(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    data_file = tmp_path / "means.npy"

    def fit_fresh_import(name, mean, factor):
        """Import the same model file from a new directory, as a new process would."""
        np.save(data_file, np.where(np.arange(5_000) == 2_500, mean, 0.0))
        helper = f"DATA_FILE = {str(data_file)!r}\nscale = lambda x: {factor} * x\n"
        (tmp_path / "external_helper.py").write_text(helper)
        sys.modules.pop("external_helper", None)
        (tmp_path / name).mkdir()
        (tmp_path / name / "numpyro_model.py").write_text(NUMPYRO)
        draws = run_engine("numpyro", {}, model=tmp_path / name, chains=1, iterations=600).draws
        assert draws["scaled"].mean() == pytest.approx(mean * factor, rel=0.02)
        return import_file(tmp_path / name / "numpyro_model.py").calls

    fit_fresh_import("original", mean=1, factor=2)
    fit_fresh_import("edited_data", mean=3, factor=2)
    fit_fresh_import("edited_helper", mean=3, factor=5)
    calls = fit_fresh_import("cache_hit", mean=3, factor=5)
    assert calls
    calls.clear()
    run_engine("numpyro", {}, model=tmp_path / "cache_hit", chains=1, iterations=600, seed=21)
    assert not calls


@pytest.mark.slow
@pytest.mark.numpyro
def test_numpyro_key_covers_custom_derivatives_and_omits_python_callbacks():
    import jax
    import numpyro

    from crossbayes.engines.numpyro import _evaluate_model
    from crossbayes.engines.shared.numpyro.xla import hash_computation

    def hash_model(slope):
        identity = jax.custom_jvp(lambda x: x)
        identity.defjvps(lambda tangent, *_: slope * tangent)

        def run_model(_):
            numpyro.factor("f", identity(numpyro.sample("x", numpyro.distributions.Normal())))

        return hash_computation(lambda seed: _evaluate_model(run_model, seed, {}), (np.uint32(0),))

    assert hash_model(1.0) == hash_model(1.0) != hash_model(2.0)
    assert hash_computation(lambda x: jax.pure_callback(np.sin, x, x), (np.float32(1),)) is None
