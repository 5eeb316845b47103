"""Seeds that derive from names, so that adding or reordering fits changes no other's draws."""

from crossbayes.utils.files import hash_text


def derive_seed(seed: int, *names: str | int) -> int:
    """Hash `seed` and the labels `names` to a seed from 1 to 2³¹ - 1, valid in every engine."""
    return int(hash_text(seed, *names), 16) % (2**31 - 1) + 1


def derive_replicate_seed(seed: int, cell: str, replicate: int) -> int:
    """Return a seed that is unique within `cell`, since 48,271 is a primitive root of the prime.

    Hashing would give two expected collisions among 100,000 seeds.
    """
    prime = 2**31 - 1
    start = derive_seed(seed, "cell", cell) % prime or 1
    return start * pow(48_271, replicate, prime) % prime
