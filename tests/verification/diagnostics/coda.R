# The oracle: R's coda on each run that runs.json lists. Usage: Rscript coda.R DIRECTORY
library(coda)
directory <- commandArgs(trailingOnly = TRUE)[1]

# The Cramer-von Mises CDF by Smirnov's integral, independent of the series in coda and crossbayes.
compute_smirnov_cdf <- function(q) {
  integrate_term <- function(k) integrate(function(angle) {
    y <- (2 * k - 1 + sin(angle)^2) * pi
    2 * pi * sin(2 * angle) * exp(-q * y^2 / 2) / sqrt(y * sin(pi * sin(angle)^2))
  }, 0, pi / 2, rel.tol = 1e-10, abs.tol = 1e-13)$value
  1 - sum((-1)^(0:59) * vapply(1:60, integrate_term, 0)) / pi
}
run_exact_heidel <- heidel.diag
environment(run_exact_heidel) <- list2env(list(pcramer = compute_smirnov_cdf), parent = asNamespace("coda"))

diagnose_run <- function(run) {
  shape <- unlist(run$shape)
  values <- array(readBin(file.path(directory, run$file), "double", prod(shape)), rev(shape))
  chains <- mcmc.list(lapply(seq_len(shape[1]), function(i) {
    mcmc(t(values[, , i]), start = run$start, thin = run$thin)
  }))
  map_chains <- function(f, arguments = NULL) {
    lapply(chains, function(x) do.call(f, c(list(x), arguments)))
  }
  gelman <- do.call(gelman.diag, c(list(chains, autoburnin = FALSE), run$gelman))
  list(
    geweke = map_chains(function(...) geweke.diag(...)$z, run$geweke),
    psrf = gelman$psrf,
    mpsrf = gelman$mpsrf,
    raftery = map_chains(function(...) raftery.diag(...)$resmatrix, run$raftery),
    heidel = map_chains(function(...) unclass(heidel.diag(...)), run$heidel),
    heidel_exact = map_chains(function(...) unclass(run_exact_heidel(...)), run$heidel),
    ess = map_chains(effectiveSize),
    total_ess = effectiveSize(chains),
    autocorr = map_chains(autocorr),
    crosscorr = crosscorr(chains),
    pacf = map_chains(function(x) t(apply(x, 2, function(y) pacf(y, 50, plot = FALSE)$acf)))
  )
}

runs <- jsonlite::read_json(file.path(directory, "runs.json"))
jsonlite::write_json(lapply(runs, diagnose_run), file.path(directory, "coda.json"), digits = NA, na = "null")
