// WRONG ON PURPOSE, twice. Censored rows count as observed at their limit, and the Gamma prior
// that belongs to the precision is put on the variance.
data {
  int<lower=1> n, k;
  matrix[n, k] X;
  vector[n] y;
  vector[k] beta_mean, beta_sd;
  real<lower=0> tau_shape, tau_rate;
}
parameters {
  vector[k] beta;
  real<lower=0> sigma2;
}
model {
  beta ~ normal(beta_mean, beta_sd);
  sigma2 ~ gamma(tau_shape, tau_rate);
  y ~ normal(X * beta, sqrt(sigma2));
}
