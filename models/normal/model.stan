// One normal sample. README.md explains the data.
data {
  int<lower=1> n;
  vector[n] y;
  real mu_mean;
  real<lower=0> mu_sd, sigma_shape, sigma_rate;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(mu_mean, mu_sd);
  sigma ~ gamma(sigma_shape, sigma_rate);
  y ~ normal(mu, sigma);
}
