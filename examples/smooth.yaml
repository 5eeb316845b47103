# A penalised smooth of a simulated yearly series. The data decide how much it wiggles.
name: smooth
model: multilevel

data:
  file: data/trend.csv
  formula: level ~ s(year)

sampling: {iterations: 4000, burn_in: 1000}

fits: [stan, pymc, numpyro]
