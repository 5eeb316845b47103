// Normal regression with censored rows integrated out. README.md explains the data.
functions {
  // log P(|Z - midpoint| < radius) for a standard normal Z.
  real compute_log_probability(real midpoint, real radius) {
    real distance = abs(midpoint);  // reflected into the lower tail, where the log cdf is accurate
    if (radius * (1 + distance) < 1e-3) {  // the difference of two cdfs would cancel
      return log(2 * radius) + std_normal_lpdf(midpoint) + radius^2 * (midpoint^2 - 1) / 6;
    }
    real near = normal_lcdf(radius - distance | 0, 1), far = normal_lcdf(-radius - distance | 0, 1);
    return near + log1m_exp(fmin(far - near, -2 * radius * distance));
  }
}
data {
  int<lower=1> k;
  matrix[k, k] prior_map;
  vector[k] beta_mean, beta_sd;
  real<lower=0> tau_shape, tau_rate;

  vector[k] beta_centre;
  matrix[k, k + 1] beta_scale;
  real log_tau_centre, log_tau_scale;

  int<lower=0> n_exact, n_tail, n_interval;
  vector[k + 1] exact_gap;
  matrix[k + 1, k + 1] exact_slope;
  vector[n_tail] tail_gap;
  matrix[n_tail, k + 1] tail_slope;
  vector[n_interval] interval_gap, interval_radius;
  matrix[n_interval, k + 1] interval_slope;
}
parameters {
  vector[k + 1] z;
}
transformed parameters {
  vector[k] beta = beta_centre + beta_scale * z;
  real tau = exp(log_tau_centre + log_tau_scale * z[k + 1]);
}
model {
  real sigma = inv_sqrt(tau);

  target += normal_lupdf(prior_map * beta | beta_mean, beta_sd);
  target += gamma_lupdf(tau | tau_shape, tau_rate);
  target += log(tau);  // the Jacobian from z to tau

  target += -n_exact * log(sigma) - 0.5 * tau * squared_distance(exact_gap, exact_slope * z);
  if (n_tail > 0) {
    target += normal_lcdf(tail_gap | tail_slope * z, sigma);
  }
  if (n_interval > 0) {
    vector[n_interval] midpoint = (interval_gap - interval_slope * z) / sigma;
    for (i in 1:n_interval) {
      target += compute_log_probability(midpoint[i], interval_radius[i] / sigma);
    }
  }
}
