# What do the two usual shortcuts for censored data cost? See docs/simulation.md.
model: tobit
seed: 20

data:
  simulate:
    coefficients: [-2, 2]
    precision: 1

replicates: 500
grid:
  n: [50, 100, 500]
  censoring: [0.05, 0.3, 0.6]  # the expected share censored

sampling: {iterations: 3000, burn_in: 500, chains: 4}

fits:
  - {name: tobit, engine: gibbs}
  - {name: drop_censored, engine: gibbs, shortcut: drop_censored}
  - {name: limit_as_value, engine: gibbs, shortcut: limit_as_value}
