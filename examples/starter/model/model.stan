data {
  int<lower=1> N;
  vector[N] x, y;
  real<lower=0> beta_sd, sigma_upper;
}
parameters {
  vector[2] beta;
  real<lower=0, upper=sigma_upper> sigma;  // the bounds are its uniform prior
}
model {
  beta ~ normal(0, beta_sd);
  y ~ normal(beta[1] + beta[2] * x, sigma);
}
