"""JAX functions compiled ahead of time, and kept in the cache."""

import hashlib
import pickle
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from crossbayes.engines.shared.cache import get_or_build_cached
from crossbayes.utils.hardware import describe_instruction_set

PYTHON_CALLBACK = re.compile(r"@xla_\w*python\w*callback")


def compile_function(
    function: Callable[..., Any], arguments: tuple[Any, ...], key: tuple[object, ...] | None
) -> jax.stages.Compiled:
    """`key` must cover every input of `function` except `arguments`; None disables the cache.

    JAX's own cache would still trace the function, which takes longer than a small fit.
    """

    def compile_ahead_of_time() -> Any:
        return jax.jit(function).lower(*arguments).compile()

    def write_executable(path: Path) -> None:
        path.write_bytes(pickle.dumps(serialize(compile_ahead_of_time())))

    if key is None:
        return compile_ahead_of_time()
    full_key = (*key, get_signature(arguments), describe_instruction_set(), jax.default_backend())
    return _load_executable(get_or_build_cached("xla", full_key, write_executable))


def get_signature(arguments: Any) -> str:
    """Return the structure, shapes and dtypes of `arguments`."""
    return str(jax.tree.map(lambda leaf: (np.shape(leaf), np.asarray(leaf).dtype.str), arguments))


def hash_computation(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str | None:
    """Hash what `function` computes, or return None if it calls back into Python at run time.

    The text of a jaxpr omits the values of constants, so this hashes the StableHLO. JAX may hoist
    a large constant out of that as an argument, so the jaxpr's constants are hashed too.
    """
    traced = jax.jit(function).trace(*arguments)
    lowered = traced.lower()
    text = lowered.as_text()
    if PYTHON_CALLBACK.search(text):
        return None
    digest = hashlib.sha256(f"{lowered.out_tree}{text}".encode())
    for constant in traced.jaxpr.consts:
        is_key = jax.dtypes.issubdtype(jax.typeof(constant).dtype, jax.dtypes.prng_key)
        digest.update(np.asarray(jax.random.key_data(constant) if is_key else constant).tobytes())
    return digest.hexdigest()


@lru_cache(maxsize=32)
def _load_executable(path: Path) -> jax.stages.Compiled:
    program, inputs, outputs = pickle.loads(path.read_bytes())
    return deserialize_and_load(program, inputs, outputs, execution_devices=jax.devices()[:1])
