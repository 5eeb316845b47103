// One Student t sample. README.md explains the data.
data {
  int<lower=1> n;
  vector[n] y;
  real mu_mean;
  real<lower=0> mu_sd, tau_shape, tau_rate, nu_lower, nu_upper;
}
parameters {
  real mu;
  real<lower=0> tau;
  real<lower=nu_lower, upper=nu_upper> nu;  // the bounds are its uniform prior
}
model {
  mu ~ normal(mu_mean, mu_sd);
  tau ~ gamma(tau_shape, tau_rate);
  y ~ student_t(nu, mu, inv_sqrt(tau));
}
