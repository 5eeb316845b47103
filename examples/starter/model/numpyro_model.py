import numpyro
import numpyro.distributions as dist


def model(data: dict) -> None:
    beta = numpyro.sample("beta", dist.Normal(0, data["beta_sd"]).expand([2]))
    sigma = numpyro.sample("sigma", dist.Uniform(0, data["sigma_upper"]))
    numpyro.sample("y", dist.Normal(beta[0] + beta[1] * data["x"], sigma), obs=data["y"])
