"""Detection of identical chains, which would pass every between-chain comparison."""

import numpy as np

FINGERPRINT_DRAWS = 64  # compared first, so that distinct chains are never read in full


def find_duplicate_chains(values: np.ndarray) -> dict[int, int]:
    """Map each duplicate chain to its original, from 1, for (chain, draw, parameter) values."""
    originals: dict[bytes, list[int]] = {}
    duplicates = {}
    for chain, draws in enumerate(values):
        candidates = originals.setdefault(draws[-FINGERPRINT_DRAWS:].tobytes(), [])
        equal = (i for i in candidates if np.array_equal(values[i], draws, equal_nan=True))
        if (original := next(equal, None)) is None:
            candidates.append(chain)
        else:
            duplicates[chain + 1] = original + 1
    return duplicates


def describe_duplicate_chains(duplicates: dict[int, int]) -> str:
    duplicate, original = next(iter(duplicates.items()))
    return f"chains {original} and {duplicate} are identical"
