import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crossbayes.chains import read_chains
from crossbayes.chains.coda import write_coda
from crossbayes.results.draws import Draws
from tests.helpers.rscript import run_rscript

NAMES = ("b[1, 2]", "it's", "a#b", 'say "x"', "../x", "=1+1", "τ", "7", "a\\b", "x 1 2")


@pytest.mark.r
def test_r_reads_write_coda_output(tmp_path):
    values = np.random.default_rng(0).normal(size=(2, 50, len(NAMES))) * 1e-7
    index, _, second = write_coda(Draws(NAMES, values, start=1001, thin=5), tmp_path)
    program = (
        "a <- commandArgs(TRUE); x <- coda::read.coda(a[1], a[2], quiet = TRUE);"
        "writeLines(c(colnames(x), coda::mcpar(x), sprintf('%.17g', t(x))), useBytes = TRUE)"
    )
    lines = run_rscript("-e", program, second, index).splitlines()
    assert lines[: len(NAMES) + 3] == [*NAMES, "1001", "1246", "5"]
    assert_allclose(np.array(lines[len(NAMES) + 3 :], dtype=float), values[1].ravel(), rtol=1e-15)


@pytest.mark.jags
def test_read_chains_reads_jags_output(tmp_path):
    (tmp_path / "m.bug").write_text("model { for (i in 1:2) { b[i, 1] ~ dnorm(10 * i, 100) } }")
    steps = ["model in m.bug", "compile, nchains(2)", "initialize", "update 100"]
    steps += ["monitor b, thin(3)", "update 300", "coda *", "exit", ""]
    (tmp_path / "run.cmd").write_text("\n".join(steps))
    subprocess.run(["jags", "run.cmd"], cwd=tmp_path, check=True, capture_output=True)
    draws = read_chains(tmp_path.glob("CODA*"))
    assert (draws.names, draws.values.shape) == (("b[1,1]", "b[2,1]"), (2, 100, 2))
    assert (draws.start, draws.thin) == (101, 3)
    assert_allclose(draws.pooled.mean(axis=0), [10, 20], atol=0.1)
