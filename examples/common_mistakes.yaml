# Two wrong ports beside three correct ones. All five converge, and R-hat shows nothing.
name: common_mistakes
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
  - jags
  - gibbs
  # Censored rows taken as above the limit.
  - {name: wrong_side, engine: jags, model_file: mistakes/wrong_side.bug}
  # Zeros taken as observed, and the Gamma prior put on the variance.
  - {name: limit_as_value, engine: stan, model_file: mistakes/limit_as_value.stan}
