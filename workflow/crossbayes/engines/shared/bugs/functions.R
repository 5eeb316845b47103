# JAGS's functions where R lacks them or defines them differently. All others are R's.
jags_functions <- list2env(parent = globalenv(), list(
  `:` = function(from, to) if (to < from) integer() else seq.int(from, to),
  pow = `^`,
  ilogit = plogis,
  logit = qlogis,
  phi = pnorm,
  probit = qnorm,
  cloglog = function(p) log(-log1p(-p)),
  icloglog = function(x) -expm1(-exp(x)),
  loggam = lgamma,
  logfact = lfactorial,
  step = function(x) as.numeric(x >= 0),
  equals = function(x, y) as.numeric(x == y),
  round = function(x, digits = 0) floor(x * 10^digits + 0.5) / 10^digits,
  ifelse = function(test, yes, no) {
    if (length(test) == 1 && !is.na(test)) (if (test) yes else no) else ifelse(test, yes, no)
  },
  inprod = function(x, y) sum(x * y),
  inverse = solve,
  logdet = function(x) as.numeric(determinant(x)$modulus),
  dim = function(x) dim(as.array(x))
))
