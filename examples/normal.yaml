# The smallest study: six observations, a mean and a standard deviation.
name: normal
model: normal

data:
  values: [-0.3084231, -1.7662650, -1.4452394, -0.3545800, -1.1809908, -1.0858136]

priors:
  mu: {mean: 1, sd: 2}
  sigma: {shape: 1, rate: 2}  # Gamma, on the standard deviation itself

fits: [stan, pymc, numpyro, jags, laplace]
