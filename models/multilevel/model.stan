// Censored normal regression with group terms and smooths. README.md explains data and coding.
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
  int<lower=1> n, k, m, q, w, widest, n_slack;
  int<lower=0> n_pairs, n_exact, n_tail, n_interval;
  vector[n] y;
  matrix[n, k] X;
  array[n, w] int Z_position;
  matrix[n, w] Z_value;
  array[q] int first, last, reach;
  array[n_pairs] int earlier, later;
  array[n_exact] int exact;
  array[n_tail] int tail;
  array[n_interval] int interval;
  vector[n_tail] mirror;
  vector[n_interval] radius;

  vector[k] beta_mean, beta_sd, beta_centre;
  matrix[k, k] prior_map, beta_scale;
  real sigma_df, sigma_scale, sigma_unit;
  vector[q] sd_df, sd_scale, sd_unit;
  vector[n_pairs] partial_shape;
  matrix[k, m] overlap;
  array[widest] vector[m] information;
  vector[m] z_centre;
  matrix[n_slack, m] slack;
  matrix[n_slack, q] slack_weights;
  vector[n_slack] slack_information;
}
transformed data {
  vector[q] sizes = to_vector(last) - to_vector(first) + 1;
  vector[n * w] values = to_vector(Z_value');
  array[n * w] int positions = to_array_1d(Z_position);
  array[n + 1] int row_starts = linspaced_int_array(n + 1, 1, n * w + 1);
}
parameters {
  vector[k] z_beta;
  real<lower=0> sigma_in_units;
  vector<lower=0>[q] sd_in_units;
  vector<lower=-1, upper=1>[n_pairs] partial;
  vector[m] z_u;
}
transformed parameters {
  real sigma = sigma_unit * sigma_in_units;
  vector[q] sd = sd_unit .* sd_in_units;
  vector[m] u;
  real u_log_prior;  // with the Jacobian from z_u
  {
    // Where other terms can take over from u, as the intercept can from its mean, z is stretched.
    vector[n_slack] from_prior = slack_weights * inv_square(sd);
    vector[n_slack] stretch = sqrt((1 + from_prior) ./ (slack_information + from_prior));
    vector[m] z = z_centre + z_u + (((stretch - 1) .* (slack * z_u))' * slack)';

    // root * (one group's coefficients) is standard normal under the prior.
    matrix[q, q] root = diag_matrix(inv(sd));
    for (p in 1:n_pairs) {
      root[later[p]] = (root[later[p]] - partial[p] * root[earlier[p]]) / sqrt(1 - partial[p]^2);
    }
    // Each group's precision is the prior's plus the data's. Elimination makes it triangular.
    // P[d + 1, i:j] is that between batches a and a + d, for all of their groups at once.
    array[widest] vector[m] P = information;
    for (a in 1:q) {
      for (d in 0:reach[a]) P[d + 1, first[a]:last[a]] += dot_product(root[:, a], root[:, a + d]);
    }
    for (a in 1:q) {
      int i = first[a], j = last[a];
      for (d in 1:reach[a]) for (e in d:reach[a]) {
        P[e - d + 1, first[a + d]:last[a + d]] -= P[d + 1, i:j] .* P[e + 1, i:j] ./ P[1, i:j];
      }
    }
    vector[m] standardised = zeros_vector(m);
    u = z .* inv_sqrt(P[1]);
    for (back in 1:q) {
      int a = q + 1 - back, i = first[a], j = last[a];
      for (d in 1:reach[a]) u[i:j] -= P[d + 1, i:j] ./ P[1, i:j] .* u[first[a + d]:last[a + d]];
      for (b in a:a + reach[a]) standardised[first[b]:last[b]] += root[b, a] * u[i:j];
    }
    u_log_prior = sum(log(stretch)) + dot_product(sizes, log(diagonal(root)))
                  - (dot_self(standardised) + sum(log(P[1]))) / 2;
  }
  vector[k] beta = beta_centre + beta_scale * z_beta - overlap * u;
}
model {
  target += normal_lupdf(prior_map * beta | beta_mean, beta_sd);
  target += student_t_lupdf(sigma | sigma_df, 0, sigma_scale);
  target += student_t_lupdf(sd | sd_df, 0, sd_scale);
  target += beta_lupdf((1 + partial) / 2 | partial_shape, partial_shape);  // LKJ
  target += u_log_prior;

  vector[n] gap = y - X * beta - csr_matrix_times_vector(n, m, values, positions, row_starts, u);
  target += normal_lupdf(gap[exact] | 0, sigma);
  target += normal_lcdf(mirror .* gap[tail] | 0, sigma);
  for (i in 1:n_interval) {
    target += compute_log_probability(gap[interval[i]] / sigma, radius[i] / sigma);
  }
}
