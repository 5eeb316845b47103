data {
  int<lower=0> n_observed, n_censored, k;
  matrix[n_observed, k] X_observed;
  matrix[n_censored, k] X_censored;
  vector[n_observed] y;
  real limit;
}
parameters {
  vector[k] beta;
  real<lower=0> tau;
}
transformed parameters {
  real sigma = inv_sqrt(tau);
}
model {
  beta ~ normal(0, 10);
  tau ~ gamma(1, 0.1);
  y ~ normal(X_observed * beta, sigma);
  target += normal_lcdf(limit | X_censored * beta, sigma);
}
