"""A port of the left-censored model. `mistake` selects a bug: see test_density_check.py."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

FIXED = ("n", "k")


def model(data):
    with pm.Model() as port:
        x, y, censored, mistake = (pm.Data(n, data[n]) for n in ("X", "y", "censored", "mistake"))

        def select_branch(number, faulty, correct):
            return pt.switch(pt.eq(mistake, number), faulty, correct)

        beta = pm.Normal("beta", data["beta_mean"], data["beta_sd"])
        rate = select_branch(2, 1 / data["tau_rate"], data["tau_rate"])
        scale = pm.Gamma("scale", alpha=data["tau_shape"], beta=rate)
        tau = pm.Deterministic("tau", select_branch(3, 1 / scale, scale))
        sigma = select_branch(1, tau, tau**-0.5)
        z = (y - x @ beta) / sigma
        tail = pm.logcdf(pm.Normal.dist(), select_branch(4, -z, z))
        rows = pt.switch(censored, select_branch(5, 0, tail), -(z**2) / 2 - pt.log(sigma))
        pm.Potential("rows", rows * select_branch(6, np.arange(data["n"]) != 16, 1))
    return port
