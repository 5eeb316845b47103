import pytest

from crossbayes.results.provenance.content_hash import hash_content


@pytest.mark.parametrize(
    ("language", "original", "edited", "is_same"),
    [
        ("python", "x = 1\n", '"""Doc."""\n\nx = (1)  # why\n', True),
        ("python", "x = '# a'\n", "x = '# b'\n", False),
        ("python", "def f(:\n", "def g(:\n", False),
        ("stan", "y ~ normal(0, 1);", "// a\ny ~ normal(0,  /* b\n*/ 1);\r\n", True),
        ("stan", "y ~ normal(0, 1);", "y ~ normal(0, 10);", False),
        ("stan", "y ~ normal(0, 1);", "// y ~ normal(0, 1);", False),
        ("stan", '#include "a//b.stan"', '#include "a//c.stan"', False),
        ("jags", "a <- 1\nb <- 2", "# model\na <- 1 # one\n\n  b <- 2\n", True),
        ("jags", "a <- 1\n-2", "a <- 1 -2", False),
        (None, "a,b\n", "a,b\n# c\n", False),
    ],
)
def test_only_comments_and_layout_are_ignored(tmp_path, language, original, edited, is_same):
    path, hashes = tmp_path / "file", []
    for text in (original, edited):
        path.write_text(text)
        hashes.append(hash_content(path, language))
    assert (hashes[0] == hashes[1]) == is_same


@pytest.mark.parametrize(
    ("definition", "is_same"),
    [
        ("def unused(): return {}", True),
        ("class A:\n  @property\n  def unused(self): return {}", True),
        ("def used(): return {}", False),
        ("class A:\n  def __len__(self): return {}", False),
        ("@njit\ndef unused(): return {}", False),
        ("LIMIT = {}", False),
    ],
)
def test_only_functions_that_cannot_have_run_are_ignored(tmp_path, definition, is_same):
    path, hashes = tmp_path / "module.py", []
    for value in (1, 2):
        path.write_text(definition.format(value))
        hashes.append(hash_content(path, "python", ["used"]))
    assert (hashes[0] == hashes[1]) == is_same
