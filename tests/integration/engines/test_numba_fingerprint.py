from types import ModuleType

import numba
import numpy as np
import pytest

from crossbayes.engines.shared.numba.fingerprint import hash_jitted_functions


def hash_sampler(helper_body="x + 1", weights=(1.0, 2.0), unused=0):
    helper = ModuleType("helper")
    vars(helper).update(numba=numba, WEIGHTS=np.array(weights), UNUSED=unused)
    exec(f"@numba.njit\ndef shift(x): return {helper_body}", vars(helper))
    sampler = {"numba": numba, "helper": helper, "__name__": "sampler"}
    exec("@numba.njit\ndef draw(x): return helper.shift(x) * helper.WEIGHTS[1]", sampler)
    return hash_jitted_functions([sampler["draw"]])


@pytest.mark.parametrize(
    ("change", "is_same"),
    [({"unused": 1}, True), ({"helper_body": "x + 2"}, False), ({"weights": (1.0, 3.0)}, False)],
)
def test_hash_changes_only_with_reachable_code_and_constants(change, is_same):
    assert (hash_sampler(**change) == hash_sampler()) == is_same
