import pymc as pm


def model(data: dict) -> pm.Model:
    with pm.Model() as line:
        beta = pm.Normal("beta", 0, sigma=data["beta_sd"], shape=2)
        sigma = pm.Uniform("sigma", 0, data["sigma_upper"])
        pm.Normal("y", beta[0] + beta[1] * data["x"], sigma=sigma, observed=data["y"])
    return line
