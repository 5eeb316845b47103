# The default study: one simulated Tobit dataset, fitted by four engines.
# docs/keys.md lists every key. Override one with `snakemake --config seed=7`.
name: tobit   # outputs go to results/tobit and reports/tobit
model: tobit  # a directory in models/, or the path of your own
seed: 20      # the data are those of R's set.seed(20)

data:
  simulate:
    n: 100
    x_range: [1.5, 3]      # x is uniform on this range
    coefficients: [-2, 2]  # intercept and slope
    precision: 1           # 1 / variance of the noise
    limit: 0               # values at or below this are censored

priors:
  beta: {mean: 0, sd: 10}     # normal, on each coefficient
  tau: {shape: 1, rate: 0.1}  # Gamma, on the precision

sampling:
  iterations: 10000  # of each chain, burn-in included
  burn_in: 1000
  thin: 1
  chains: 4

fits:
  - stan
  - pymc
  - numpyro
  - laplace
  # - {name: my_port, engine: stan, model_file: port.stan}
  # - {name: winbugs, engine: imported, files: [codaIndex.txt, coda1.txt]}

require_agreement: false  # true: exit non-zero unless every MCMC fit agrees

figures:
  dpi: 150
  pdf: false
