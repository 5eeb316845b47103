# 100 weighings of a standard weight, with outliers, under a Student t. y_new is the next weighing.
# The samplers mix very differently here, so this report is the one to read for the CODA
# diagnostics: compare the autocorrelations and Raftery–Lewis factors of nimble, jags and stan.
name: nb10
model: student_t

data:
  file: data/nb10.csv

priors:
  mu: {mean: 0, sd: 1000}
  tau: {shape: 0.001, rate: 0.001}  # Gamma, on 1 / scale²
  nu: {lower: 2, upper: 12}         # uniform

fits: [jags, nimble, stan, pymc, numpyro]
