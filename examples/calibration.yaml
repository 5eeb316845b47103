# Simulation-based calibration of five correct fits and two wrong ones. See docs/simulation.md.
model: tobit
seed: 20

data:
  simulate:
    n: 50
    censoring: 0.3  # the lowest 30% of each dataset, whatever truth the prior gives

priors:
  beta: {mean: 0, sd: 10}
  tau: {shape: 1, rate: 0.1}

replicates: 200
calibration: true

sampling: {iterations: 2500, burn_in: 500, chains: 2}

fits:
  - stan
  - pymc
  - numpyro
  - jags
  - gibbs
  - {name: wrong_side, engine: jags, model_file: mistakes/wrong_side.bug}
  - {name: prior_only, engine: jags, model_file: mistakes/prior_only.bug}
