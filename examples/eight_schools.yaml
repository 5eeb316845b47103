# Rubin's (1981) eight coaching experiments, in three implementations of one posterior.
# The centred fits are meant to diverge: the report shows where, and what to change.
name: eight_schools
model: hierarchical_normal

data:
  file: data/eight_schools.csv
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
