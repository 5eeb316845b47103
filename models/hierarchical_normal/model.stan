// Collapsed meta-analysis. README.md explains the data, and the three variants.
data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] se;
  real mu_mean;
  real<lower=0> mu_sd, tau_scale;  // infinite for a flat prior
}
parameters {
  real<lower=0> tau;
  real z;
  vector[J] eta;
}
transformed parameters {
  vector[J] weight = inv(se^2 + tau^2);
  // Given tau, mu is normal with this precision. Given both, so is each theta.
  real precision = sum(weight) + inv_square(mu_sd);
  real mu = (dot_product(weight, y) + mu_mean / mu_sd^2) / precision + z / sqrt(precision);
  vector[J] theta = mu + tau^2 * weight .* (y - mu) + tau * se .* sqrt(weight) .* eta;
}
model {
  if (!is_inf(mu_sd)) target += normal_lupdf(mu | mu_mean, mu_sd);
  if (!is_inf(tau_scale)) tau ~ cauchy(0, tau_scale);
  target += -0.5 * log(precision);  // the Jacobian from z to mu
  eta ~ std_normal();
  y ~ normal(mu, inv_sqrt(weight));  // theta is integrated out
}
