"""One Student t sample. README.md explains the data."""

from typing import Any

import pymc as pm

FIXED = ()


def model(data: dict[str, Any]) -> pm.Model:
    with pm.Model() as student_t:
        shared = {name: pm.Data(name, value) for name, value in data.items()}
        mu = pm.Normal("mu", shared["mu_mean"], sigma=shared["mu_sd"])
        tau = pm.Gamma("tau", alpha=shared["tau_shape"], beta=shared["tau_rate"])
        nu = pm.Uniform("nu", shared["nu_lower"], shared["nu_upper"])
        pm.StudentT("observed", nu=nu, mu=mu, sigma=tau**-0.5, observed=shared["y"])
    return student_t
