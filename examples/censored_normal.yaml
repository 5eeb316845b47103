# A normal sample, censored at 0: the Tobit model with an intercept alone, so beta0 is the mean.
# R gives the same data from set.seed(20); pmax(rnorm(1000, 3, 2), 0).
name: censored_normal
model: tobit
seed: 20

data:
  simulate: {n: 1000, coefficients: [3], precision: 0.25, limit: 0}

priors:
  beta: {mean: 0, sd: 10}
  tau: {shape: 1, rate: 0.1}

fits: [stan, pymc, numpyro, jags, gibbs, laplace]
