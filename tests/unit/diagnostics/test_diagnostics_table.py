import numpy as np
import pytest

from crossbayes import diagnostics
from crossbayes.diagnostics.tables.diagnostics import build_diagnostics_table
from crossbayes.diagnostics.tables.summary import build_summary_table
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record

VALUES = np.random.default_rng(0).normal(5, size=(2, 4000, 2))


def compute_table_values(draws):
    fit = Fit("f", Record(engine="e"), draws)
    rows = build_diagnostics_table(fit, build_summary_table([fit]))
    assert list(rows) == ["fit", "chain", "parameter", "diagnostic", "value", "note"]
    rows = rows.fillna({"chain": 0, "parameter": ""})
    return rows.set_index(["diagnostic", "chain", "parameter"]).value.to_dict()


def test_values_are_keyed_by_diagnostic_chain_and_parameter():
    diverging = VALUES[:, :, 0] > 8
    draws = Draws(("z", "a"), VALUES, {"diverging": diverging}, thin=2)
    rows = compute_table_values(draws)
    raftery, heidel = diagnostics.raftery_lewis(draws), diagnostics.heidelberger_welch(draws)
    expected = {
        ("geweke_z", 2, "z"): diagnostics.geweke(draws).z[2, "z"],
        ("psrf", 0, "a"): diagnostics.gelman_rubin(draws).psrf["a"],
        ("psrf_upper", 0, "a"): diagnostics.gelman_rubin(draws).upper["a"],
        ("mpsrf", 0, ""): diagnostics.multivariate_psrf(draws).mpsrf[0],
        ("raftery_burn_in", 1, "a"): raftery.burn_in[1, "a"],
        ("raftery_total", 1, "a"): raftery.total[1, "a"],
        ("raftery_dependence", 1, "a"): raftery.dependence[1, "a"],
        ("heidel_p", 2, "a"): heidel.p[2, "a"],
        ("heidel_halfwidth", 2, "a"): heidel.halfwidth[2, "a"],
        ("ess_spectral", 0, "z"): diagnostics.spectral_ess(draws).ess[:, "z"].sum(),
        ("ess_per_iteration", 0, "z"): rows["ess_bulk", 0, "z"] / 16_000,
        ("divergences", 2, ""): diverging[1].sum(),
        ("divergences", 0, ""): diverging.sum(),
        ("converged", 0, ""): 0,
    }
    assert {key: rows[key] for key in expected} == pytest.approx(expected)
    assert np.isnan(rows["tree_depth_saturated", 0, ""])


def test_geweke_failures_do_not_affect_convergence():
    values = np.random.default_rng(0).normal(size=(4, 1000, 40))
    rows = compute_table_values(Draws.from_variables({"x": values}))
    assert any(value < 0.05 for key, value in rows.items() if key[0] == "geweke_p")
    assert rows["converged", 0, ""] == 1
