"""Checksums for Numba's cache files, so that a damaged file is a cache miss.

Numba unpickles its files unchecked: a truncated one raises in every later run, and a corrupt one
is executed as machine code.
"""

import hashlib
import io
import pickle
from pathlib import Path
from typing import Any

from numba.core import caching

DIGEST_SIZE = hashlib.sha256().digest_size


class VerifiedCacheFile(caching.IndexDataCacheFile):
    """Appends the key and a checksum to each data file. Numba's own reader ignores both.

    The key is stored because concurrent jobs that rebuild an index can assign one file name to
    two signatures.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[1] if entry and entry[0] == key else None

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:  # unpickling corrupt bytes can raise any exception
            return {}

    def _save_data(self, name: str, entry: tuple[Any, Any]) -> None:
        key, data = entry
        payload = self._dump(data) + self._dump(key)
        with self._open_for_write(self._data_path(name)) as stream:
            stream.write(payload + hashlib.sha256(payload).digest())

    def _load_data(self, name: str) -> tuple[Any, Any] | None:
        content = Path(self._data_path(name)).read_bytes()
        payload, digest = content[:-DIGEST_SIZE], content[-DIGEST_SIZE:]
        if hashlib.sha256(payload).digest() != digest:
            return None
        stream = io.BytesIO(payload)
        data, key = pickle.load(stream), pickle.load(stream)
        return key, data


def enable_cache_checksums() -> None:
    """Verify the cache of every function whose caching is enabled later in this process."""
    caching.IndexDataCacheFile = VerifiedCacheFile  # type: ignore[misc]
