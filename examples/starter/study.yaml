# A straight line, coded four times. Run it with: crossbayes run study.yaml
# To check your own model, replace the files in model/ and the data, and edit this file.
name: study
model: ./model

data:
  file: data.csv  # each column is a vector, and N counts the rows; a .json file can hold any array

priors:           # any named numbers: the model files get these as beta_sd and sigma_upper
  beta: {sd: 100}
  sigma: {upper: 50}

parameters: [beta, sigma]  # what to report and compare

sampling: {iterations: 5000, burn_in: 1000, chains: 4}

fits: [stan, jags, pymc, numpyro]  # keep those whose file you have in model/
skip_missing_engines: true
