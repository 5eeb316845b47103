# Writes public censored datasets, and survreg's fit of each, into the folder given.
library(survival)
folder <- commandArgs(TRUE)[1]
hours <- read.csv(commandArgs(TRUE)[2])
cracks <- with(survival::cracks, data.frame(
  from = rep(c(0, days), c(fail, 167 - sum(fail))),
  to = rep(c(days, NA), c(fail, 167 - sum(fail)))
))
fits <- list(
  lung = survreg(Surv(time, status) ~ age + factor(sex) + ph.karno, lung, dist = "lognormal"),
  veteran = survreg(Surv(time, status) ~ karno * trt + celltype, veteran, dist = "lognormal"),
  stanford2 = survreg(Surv(time, status) ~ poly(age, 2), stanford2, dist = "lognormal"),
  pbc = survreg(Surv(time, status == 2) ~ age + log(bili) + albumin, pbc, dist = "lognormal"),
  cracks = survreg(
    Surv(ifelse(from == 0, NA, from), to, type = "interval2") ~ 1, cracks, dist = "lognormal"
  ),
  hours = survreg(
    Surv(hours, hours > 0, type = "left") ~ education + experience + I(experience^2) + youngkids,
    hours, dist = "gaussian"
  ),
  tobin = survreg(Surv(durable, durable > 0, type = "left") ~ age + quant, tobin, dist = "gaussian")
)
lung$died <- lung$status == 2
pbc$died <- pbc$status == 2
veteran$celltype <- paste(as.integer(veteran$celltype), veteran$celltype, sep = "_")
for (name in names(fits)) {
  fit <- fits[[name]]
  write.csv(get(name), file.path(folder, paste0(name, ".csv")))
  result <- list(
    beta = I(unname(coef(fit))), se = I(unname(sqrt(diag(vcov(fit))))[seq_along(coef(fit))]),
    sigma = fit$scale, log_likelihood = fit$loglik[2]
  )
  jsonlite::write_json(
    result, file.path(folder, paste0(name, ".json")), auto_unbox = TRUE, digits = NA
  )
}
