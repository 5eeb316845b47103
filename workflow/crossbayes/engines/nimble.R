# The R script of nimble.py. Compiled models are kept for later datasets of the same shape.
library(methods)
suppressMessages(library(nimble))
# NIMBLE gives some of its warnings only when it is verbose.
nimbleOptions(verbose = TRUE, MCMCprogressBar = FALSE)
MAX_BUILDS <- 30 # R cannot safely unload a compiled model, so the worker restarts after this many
builds <- new.env()

# NIMBLE cannot compile `inprod` over a range of one element, as in a model with one coefficient.
replace_scalar_inprod <- function(code, constants) {
  is_call <- function(x, name) is.call(x) && identical(x[[1]], as.name(name))
  get_single_element <- function(vector) {
    position <- if (is_call(vector, "[")) which(sapply(as.list(vector), is_call, ":"))
    if (length(position) != 1) return(NULL)
    index <- tryCatch(eval(vector[[position]], constants, baseenv()), error = function(e) NULL)
    if (length(index) != 1) return(NULL)
    vector[[position]] <- as.numeric(index)
    vector
  }
  if (is_call(code, "inprod")) {
    a <- get_single_element(code[[2]])
    b <- get_single_element(code[[3]])
    if (!is.null(a) && !is.null(b)) return(call("(", call("*", a, b)))
  }
  for (i in seq_along(code)) {
    if (is.call(code[[i]])) code[[i]] <- replace_scalar_inprod(code[[i]], constants)
  }
  code
}

build_sampler <- function(request, components, constants) {
  data <- components$data[setdiff(names(components$data), constants)]
  # R cannot tell a vector of one element from a scalar.
  values <- c(components$data, request$starts[[1]])
  for (name in intersect(names(values), unlist(request$indexed))) {
    components$dims[[name]] <- dim(as.array(values[[name]]))
  }
  code <- replace_scalar_inprod(components$code, components$data[constants])
  model <- nimbleModel(
    code, components$data[constants], data, request$starts[[1]], components$dims,
    calculate = FALSE, check = FALSE
  )
  # NIMBLE would sample with NA as the value of an undefined name.
  used_names <- model$getVarNames(nodes = model$getNodeNames(includeRHSonly = TRUE))
  unknown <- setdiff(used_names, c(model$getVarNames(nodes = model$getNodeNames()), names(data)))
  if (length(unknown)) stop("Unknown variable ", unknown[1])
  check_monitor_sizes(sapply(request$monitors, function(name) length(model[[name]])), request)
  mcmc <- buildMCMC(configureMCMC(model, monitors = request$monitors, print = FALSE))
  compiled <- tryCatch(compileNimble(model, mcmc, dirName = getwd()), error = function(e) {
    logs <- unlist(lapply(list.files(pattern = "\\.err$"), readLines))
    if (!length(logs)) stop(e)
    causes <- grep("error|not found|No such", logs, value = TRUE)
    stop(paste(c("The C++ compiler failed.", strtrim(head(causes, 3), 200)), collapse = "\n"))
  })
  defined <- model$getNodeNames(returnScalarComponents = TRUE)
  list(model = compiled[[1]], mcmc = compiled[[2]], graph = model, defined = defined)
}

# Clears the state of the previous chain. NIMBLE draws a node without a start from its prior.
reset_model <- function(sampler, data, start) {
  model <- sampler$model
  for (name in sampler$graph$getVarNames()) {
    values <- model[[name]]
    values[] <- if (is.null(data[[name]])) NA_real_ else data[[name]]
    if (!is.null(start[[name]])) values[is.na(values)] <- start[[name]][is.na(values)]
    model[[name]] <- values
  }
}

sample_chains <- function(request) {
  start_time <- get_time()
  # R evaluates a `data` block in this environment.
  data <- list2env(request$data, parent = jags_functions)
  components <- readBUGSmodel("model.bug", data, useInits = FALSE, returnComponents = TRUE)
  # What a `data` block computes may determine the graph too.
  computed <- setdiff(names(components$data), names(request$data))
  if (is.null(builds[[request$key]]) || length(computed)) {
    constants <- c(unlist(request$constants), computed)
    builds[[request$key]] <- build_sampler(request, components, constants)
  }
  sampler <- builds[[request$key]]
  compile_seconds <- get_time() - start_time

  reply <- run_chains(request, function(chain) {
    start_time <- get_time()
    reset_model(sampler, components$data, disperse_starts(request, chain))
    set.seed(request$seeds[[chain]])
    kept <- request$kept
    # NIMBLE keeps the last iteration of each `thin`, so the first draw is sampled separately.
    sampler$mcmc$run(request$burn_in + 1, nburnin = request$burn_in, thin = 1)
    first <- as.matrix(sampler$mcmc$mvSamples)
    sampler$mcmc$run(
      (kept - 1) * request$thin,
      thin = request$thin, reset = FALSE, resetMV = TRUE
    )
    samples <- rbind(first, as.matrix(sampler$mcmc$mvSamples))
    seconds <- get_time() - start_time
    if (!is.finite(sampler$model$calculate())) {
      stop("The log density at the chain's last draw is not finite. Check the data and the starts.")
    }
    # NIMBLE names an array of one element with or without its index.
    strip_unit_index <- function(names) sub("\\[1(, 1)*\\]$", "", names)
    samples[, !strip_unit_index(colnames(samples)) %in% strip_unit_index(sampler$defined)] <- NA
    variable_names <- sub("\\[.*", "", colnames(samples))
    draws <- sapply(request$monitors, simplify = FALSE, function(name) {
      shape <- pmax(sampler$graph$getVarInfo(name)$maxs, 1)
      array(t(samples[, variable_names == name, drop = FALSE]), c(shape, kept))
    })
    list(draws = draws, compile_seconds = 0, sampling_seconds = seconds)
  })
  reply$compile_seconds <- compile_seconds
  reply$needs_restart <- length(getLoadedDLLs()) > 2 * MAX_BUILDS
  reply
}
