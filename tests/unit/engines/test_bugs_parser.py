"""The statements and the dependency graph of a BUGS file."""

from crossbayes.engines.shared.bugs.parser import read_bugs_source
from tests.helpers.files import write_file


def test_statement_after_an_indexed_expression_is_parsed(tmp_path):
    text = "model { mu <- (X[1:2, 1:2] %*% b[1:2])[1, 1]\n tau ~ dgamma(1, 1) }"
    source = read_bugs_source(write_file(tmp_path / "model.bug", text))
    assert [(s.name, s.is_stochastic) for s in source.statements] == [("mu", False), ("tau", True)]


def test_source_classifies_nodes_and_dependencies(tmp_path):
    (tmp_path / "model.bug").write_text("""model {  # z ~ dnorm(0, 1)
      for (i in 1:(N - 1)) {
        logit(p[i]) <- a[group[i]] + (x[i] >= 1) * (x[i] == 2)
        r[i] ~ dbin(p[i], size[i]) }
      s.y = 1e3
      a[1] ~ dnorm(0, sd = s.y) T(0, )
    }""")
    source = read_bugs_source(tmp_path / "model.bug")
    assert (source.stochastic, source.computed) == ({"r", "a"}, {"p", "s.y"})
    assert source.structural - {"i", "in"} == {"N", "group"}
    assert source.depends_on("r", {"a"})
    assert not source.depends_on("a", source.stochastic)
