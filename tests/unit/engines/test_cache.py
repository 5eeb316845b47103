"""A cache entry is used only if it matches its checksum."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from crossbayes.engines.shared.cache import get_or_build_cached
from tests.helpers.file_corruption import CORRUPTIONS


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_entry_is_rebuilt_once_by_concurrent_jobs(tmp_path, monkeypatch, corruption):
    monkeypatch.setenv("CROSSBAYES_CACHE", str(tmp_path))
    content, builds = b"program" * 100, []

    def get_entry(_=None):
        return get_or_build_cached(
            "test", ("key",), lambda path: builds.append(path.write_bytes(content))
        )

    get_entry().write_bytes(CORRUPTIONS[corruption](content))
    with ThreadPoolExecutor(4) as pool:
        assert {path.read_bytes() for path in pool.map(get_entry, range(4))} == {content}
    assert len(builds) == 2


def test_entry_that_lost_its_execute_permission_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSBAYES_CACHE", str(tmp_path))
    arguments = ("test", ("key",), lambda path: path.touch(0o700))
    get_or_build_cached(*arguments).chmod(0o600)
    assert get_or_build_cached(*arguments).stat().st_mode & 0o100
