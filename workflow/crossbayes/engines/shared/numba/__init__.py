"""Cache keys and checksums for code that Numba compiles."""
