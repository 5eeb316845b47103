// A port of the left-censored model. `mistake` selects a bug: see test_density_check.py.
data {
  int n, k, mistake;
  matrix[n, k] X;
  vector[n] y;
  array[n] int censored;
  vector[k] beta_mean, beta_sd;
  real tau_shape, tau_rate;
}
parameters {
  matrix[1, k] row_of_beta;
  real<lower=0> sigma2;
}
transformed parameters {
  vector[k] beta = row_of_beta[1]';
}
model {
  real tau = 1 / sigma2;
  real sigma = mistake == 1 ? tau : sqrt(sigma2);
  real rate = mistake == 2 ? 1 / tau_rate : tau_rate;
  vector[n] mu = X * beta;
  target += normal_lupdf(beta | beta_mean, beta_sd);
  if (mistake == 3) {
    sigma2 ~ gamma(tau_shape, rate);
  } else {
    sigma2 ~ inv_gamma(tau_shape, rate);
  }
  for (i in 1:n) {
    if (mistake == 6 && i == 17) {
      continue;
    } else if (!censored[i]) {
      y[i] ~ normal(mu[i], sigma);
    } else if (mistake == 4) {
      target += normal_lcdf(-y[i] | -mu[i], sigma);
    } else if (mistake == 7) {
      target += normal_lccdf(-y[i] | -mu[i], sigma);
    } else if (mistake != 5) {
      target += normal_lcdf(y[i] | mu[i], sigma);
    }
  }
}
generated quantities {
  matrix[2, 3] ignored = [[1, 2, 3], [4, 5, normal_rng(0, 1)]];
}
