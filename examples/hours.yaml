# A Tobit regression of real data: the hours that married women worked in 1975 (see data/README.md).
# docs/own-data.md follows it from the file to a conclusion.
name: hours
model: tobit
data:
  file: data/hours.csv
  formula: hours ~ education + experience + I(experience^2) + age + youngkids + oldkids + hwage
  lower: 0  # values at or below this are censored
fits:
  - gibbs
  - stan
  - numpyro
