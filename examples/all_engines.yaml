# The default study's data, fitted by six samplers and three approximations.
name: all_engines
model: tobit
seed: 20

data:
  simulate: {n: 100, x_range: [1.5, 3], coefficients: [-2, 2], precision: 1, limit: 0}

priors:
  beta: {mean: 0, sd: 10}
  tau: {shape: 1, rate: 0.1}

sampling: {iterations: 10000, burn_in: 1000, chains: 4}

fits:
  - stan
  - pymc
  - numpyro
  - jags
  - nimble
  - gibbs
  - laplace
  - advi
  - pathfinder

require_agreement: true
