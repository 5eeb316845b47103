"""The translation of a BUGS file for NIMBLE."""

import pytest

from crossbayes.engines.shared.bugs.parser import read_bugs_source
from crossbayes.utils.errors import FitError
from tests.helpers.bugs_models import TEMPLATE, translate_text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEMPLATE.format("z ~ dbern(pnorm(0, mu, tau))"), "line 4: the function pnorm"),
        (TEMPLATE.format("z ~ dexp(1) T(qnorm(0.9, 0, 4), )"), "line 4: the function qnorm"),
        ("data { r <- rank(x) }\n" + TEMPLATE.format(""), "line 1: rank"),
        ("data { z ~ dnorm(0, 1) }\n" + TEMPLATE.format(""), "line 1: NIMBLE ignores `~`"),
        ("data { z <- 1\n + 2 }\n" + TEMPLATE.format(""), "line 2: NIMBLE ignores a line"),
    ],
)
def test_conflict_is_rejected_in_any_position(tmp_path, text, message):
    with pytest.raises(FitError, match=message):
        translate_text(tmp_path, text)


@pytest.mark.parametrize(
    "statement",
    [
        "z ~\n dt(mu, tau, 4) T(0, )  # pnorm(0, mu, tau)",
        "p <- pnorm(mu, 0, 1) * pnorm(0, mu, sd = tau) * pgamma(1, 2, tau) * pexp(1, tau)",
        "my.pnorm <- mu; dt[1] <- mu; rank <- 1",
    ],
)
def test_unambiguous_statement_is_unchanged(tmp_path, statement):
    text = translate_text(tmp_path, TEMPLATE.format(statement))
    assert text == read_bugs_source(tmp_path / "model.bug").text
