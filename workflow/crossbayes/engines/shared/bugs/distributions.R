# BUGS distributions, as far as starts need them. Each is a list with `log_density(x)`, which need
# only be finite on the support, and `start(position, spread, lower, upper)`. `position` is
# in (0, 1), one per element, and `spread` scales the distance from the distribution's centre.
START_RADIUS <- 2 # on the unconstrained scale
START_TAIL <- 0.025 # the prior probability left out at each end

# Maps between (lower, upper) and the real line.
make_transform <- function(lower, upper) {
  if (is.finite(lower) && is.finite(upper)) {
    list(
      forward = function(x) qlogis((x - lower) / (upper - lower)),
      inverse = function(z) lower + (upper - lower) * plogis(z)
    )
  } else if (is.finite(lower)) {
    list(forward = function(x) log(x - lower), inverse = function(z) lower + exp(z))
  } else if (is.finite(upper)) {
    list(forward = function(x) -log(upper - x), inverse = function(z) upper - exp(-z))
  } else {
    list(forward = identity, inverse = identity)
  }
}

# A point of the prior's central interval, limited to a radius that a vague prior cannot widen.
make_continuous <- function(log_density, cdf, quantile, typical = NA) {
  start <- function(position, spread, lower, upper) {
    levels <- cdf(lower) + (cdf(upper) - cdf(lower)) * c(START_TAIL, 0.5, 1 - START_TAIL)
    if (anyNA(levels)) return(sum(levels))
    support <- c(max(lower, quantile(0)), min(upper, quantile(1)))
    transform <- make_transform(support[1], support[2])
    quantiles <- transform$forward(quantile(levels))
    centres <- c(transform$forward(typical), quantiles[2], 0)
    centre <- centres[is.finite(centres)][1]
    # On the real line the range includes both signs, since a sign often separates two modes.
    ends <- if (any(is.finite(support))) {
      centre + c(-1, 1) * START_RADIUS
    } else {
      c(-1, 1) * (abs(centre) + START_RADIUS)
    }
    if (isTRUE(quantiles[1] <= centre && centre <= quantiles[3])) {
      ends <- c(max(ends[1], quantiles[1]), min(ends[2], quantiles[3]))
    }
    transform$inverse(centre + spread * (ends[1] + position * (ends[2] - ends[1]) - centre))
  }
  list(log_density = log_density, start = start)
}

make_discrete <- function(log_density, cdf, quantile) {
  start <- function(position, spread, lower, upper) {
    level <- 0.5 + spread * (position - 0.5) * (1 - 2 * START_TAIL)
    below <- cdf(ceiling(lower) - 1)
    quantile(below + (cdf(upper) - below) * level)
  }
  list(log_density = log_density, start = start, is_discrete = TRUE)
}

# From R's d, p and q functions, with their parameters in `...`.
make_scalar <- function(.d, .p, .q, ..., .shift = 0, .scale = 1, .make = make_continuous) {
  .make(
    function(x) .d((x - .shift) / .scale, ..., log = TRUE),
    function(x) .p((x - .shift) / .scale, ...),
    function(level) .shift + .scale * .q(level, ...)
  )
}

# The marginals start independently.
make_multivariate_normal <- function(mean, covariance) {
  list(start = function(position, spread, lower, upper) {
    start_element <- function(mean, sd, position) {
      make_scalar(dnorm, pnorm, qnorm, mean, sd)$start(position, spread, -Inf, Inf)
    }
    mapply(start_element, mean, sqrt(diag(as.matrix(covariance))), position)
  })
}

bugs_distributions <- local({
  # `sd` and `var` are NIMBLE's named alternatives.
  dnorm <- function(mean, tau, var = 1 / tau, sd = sqrt(var)) {
    make_scalar(stats::dnorm, pnorm, qnorm, mean, sd)
  }
  dlnorm <- function(mean, tau) make_scalar(stats::dlnorm, plnorm, qlnorm, mean, 1 / sqrt(tau))
  dt <- function(mean, tau, df) {
    make_scalar(stats::dt, pt, qt, df, .shift = mean, .scale = 1 / sqrt(tau))
  }
  dlogis <- function(mean, rate) make_scalar(stats::dlogis, plogis, qlogis, mean, 1 / rate)
  ddexp <- function(mean, rate) {
    make_scalar(
      function(z, log) -abs(z),
      function(z) 0.5 + sign(z) * pexp(abs(z)) / 2,
      function(level) sign(level - 0.5) * qexp(abs(2 * level - 1)),
      .shift = mean, .scale = 1 / rate
    )
  }
  dunif <- function(lower, upper) make_scalar(stats::dunif, punif, qunif, lower, upper)
  dbeta <- function(a, b) make_scalar(stats::dbeta, pbeta, qbeta, a, b)
  dgamma <- function(shape, rate) {
    # The median of dgamma(0.001, 0.001) is 1e-298.
    typical <- if (isTRUE(shape < 1)) shape / rate else NA
    make <- function(...) make_continuous(..., typical = typical)
    make_scalar(stats::dgamma, pgamma, qgamma, shape, rate, .make = make)
  }
  dexp <- function(rate) dgamma(1, rate)
  dchisq <- dchisqr <- function(df) dgamma(df / 2, 0.5)
  dnchisqr <- function(df, ncp) make_scalar(stats::dchisq, pchisq, qchisq, df, ncp)
  dnt <- function(mean, tau, df) {
    make_scalar(stats::dt, pt, qt, df, mean * sqrt(tau), .scale = 1 / sqrt(tau))
  }
  df <- function(df1, df2) make_scalar(stats::df, pf, qf, df1, df2)
  dweib <- dweibull <- function(shape, lambda) {
    make_scalar(stats::dweibull, pweibull, qweibull, shape, lambda^(-1 / shape))
  }
  dgen.gamma <- dggamma <- function(shape, rate, power) {
    make_continuous(
      function(x) stats::dgamma((rate * x)^power, shape, log = TRUE),
      function(x) pgamma((rate * max(x, 0))^power, shape),
      function(level) qgamma(level, shape)^(1 / power) / rate
    )
  }
  dpar <- function(shape, minimum) {
    make_continuous(
      function(x) stats::dexp(log(x / minimum), shape, log = TRUE),
      function(x) pexp(log(max(x, 0) / minimum), shape),
      function(level) minimum * exp(qexp(level, shape))
    )
  }
  dbin <- dbinom <- function(prob, size) {
    make_scalar(stats::dbinom, pbinom, qbinom, size, prob, .make = make_discrete)
  }
  dbern <- function(prob) dbin(prob, 1)
  dpois <- function(mean) make_scalar(stats::dpois, ppois, qpois, mean, .make = make_discrete)
  dnegbin <- dnbinom <- function(prob, size) {
    make_scalar(stats::dnbinom, pnbinom, qnbinom, size, prob, .make = make_discrete)
  }
  dcat <- function(weights) {
    make_discrete(
      function(x) sum(log(weights[x]), 0 * sqrt(weights)),
      function(x) sum(weights[seq_along(weights) <= x]) / sum(weights),
      function(level) 1 + sum(cumsum(weights) / sum(weights) < level)
    )
  }
  dinterval <- function(value, cuts) {
    list(
      log_density = function(x) log(x == sum(value > cuts)),
      start = function(...) sum(value > cuts)
    )
  }
  dmnorm <- dmt <- function(mean, precision, df) make_multivariate_normal(mean, solve(precision))
  dmnorm.vcov <- make_multivariate_normal
  ddirch <- ddirich <- function(alpha) {
    list(start = function(position, spread, ...) {
      weights <- alpha * exp(spread * (2 * position - 1) * pmin(2 / sqrt(alpha), 1))
      weights / sum(weights)
    })
  }
  dwish <- function(inverse_scale, df) {
    list(start = function(position, spread, ...) {
      position <- diag(matrix(position, nrow(inverse_scale), nrow(inverse_scale)))
      factors <- exp(spread * (2 * position - 1) * sqrt(2 / df))
      df * chol2inv(chol(inverse_scale)) * outer(factors, factors)
    })
  }
  as.list(environment())
})
