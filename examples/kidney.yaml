# Days to infection of 38 kidney patients, two each: lognormal, right-censored, with an intercept
# and a slope in age for each patient. The priors are those of brms's example, except that the
# intercept keeps its default, which is normal where brms has a Student t.
name: kidney
model: multilevel

data:
  file: data/kidney.csv
  formula: >-
    log(time) ~ age * C(sex, ref="male") + C(disease, ref="other") + (1 + age | patient)
  observed: infected
  side: right

priors:
  terms:
    age: {mean: 0, sd: 5}
    sex=female: {mean: 0, sd: 5}
    disease=AN: {mean: 0, sd: 5}
    disease=GN: {mean: 0, sd: 5}
    disease=PKD: {mean: 0, sd: 5}
    age:sex=female: {mean: 0, sd: 5}
  sigma: {df: 3, scale: 2.5}  # half Student t
  sd: {df: 1, scale: 2}       # half-Cauchy
  correlation: {shape: 2}     # LKJ

sampling: {iterations: 4000, burn_in: 1000}

fits: [stan, pymc, numpyro]
