# The first three of the eight schools. With flat priors mu and tau now have no mean or variance,
# so the verdict rests on quantiles. The long tail troubles the non-centred form too.
name: three_schools
model: hierarchical_normal

data:
  file: data/three_schools.csv
  estimate: y
  se: se
  label: school

# Both priors are flat unless they are given:
# priors:
#   mu: {mean: 0, sd: 5}
#   tau: {scale: 5}  # half-Cauchy

fits:
  - {name: centred, engine: stan, variant: centred}
  - {name: centred_0.99, engine: stan, variant: centred, target_accept: 0.99}
  - {name: non_centred, engine: stan, variant: non_centred}
  - {name: non_centred_0.99, engine: stan, variant: non_centred, target_accept: 0.99}
  # Without a variant, each engine has the collapsed implementation, which has no funnel.
  - stan
  - pymc
  - numpyro
  - jags
