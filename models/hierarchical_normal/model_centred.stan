// Centred meta-analysis. README.md explains the data, and the three variants.
data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] se;
  real mu_mean;
  real<lower=0> mu_sd, tau_scale;  // infinite for a flat prior
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  if (!is_inf(mu_sd)) mu ~ normal(mu_mean, mu_sd);
  if (!is_inf(tau_scale)) tau ~ cauchy(0, tau_scale);
  theta ~ normal(mu, tau);
  y ~ normal(theta, se);
}
