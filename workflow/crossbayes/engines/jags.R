# The R script of jags.py. Each chain is a separate JAGS model, so that chains can run in parallel.
suppressMessages(loadNamespace("rjags"))
rjags::load.module("glm", quiet = TRUE)

burn_in_chain <- function(request, chain, starts) {
  seed <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = request$seeds[[chain]])
  model <- rjags::jags.model("model.bug", request$data, c(starts, seed), n.adapt = 0, quiet = TRUE)
  compile_end <- get_time()
  # The samplers tune themselves during burn-in, and only then.
  if (request$burn_in > 0) update(model, request$burn_in, by = request$burn_in)
  rjags::adapt(model, 0, end.adaptation = TRUE)
  list(model = model, compile_end = compile_end, initialized_names = names(starts))
}

# If JAGS rejects the derived starts, the chain runs from its defaults, which all chains share.
start_chain <- function(request, chain) {
  initial_values <- request$starts[[chain]]
  starts <- disperse_starts(request, chain)
  state <- tryCatch(burn_in_chain(request, chain, starts), error = function(e) {
    if (identical(starts, initial_values)) stop(e)
    burn_in_chain(request, chain, initial_values)
  })
  # The missing elements of a data array follow their parents' starts.
  dispersed <- c(state$initialized_names, names(request$data))
  undispersed <- setdiff(unlist(request$start_plan$names), dispersed)
  if (length(undispersed)) {
    warning(
      "No valid dispersed start was found for ", paste(undispersed, collapse = ", "),
      ", so chains may share a start and R-hat may miss a mode. ",
      "Give starts in the model's bugs.py."
    )
  }
  state
}

sample_chains <- function(request) {
  run_chains(request, function(chain) {
    start_time <- get_time()
    state <- start_chain(request, chain)
    model <- state$model
    draw_samples <- function(draw_count, thin) {
      iterations <- draw_count * thin
      rjags::jags.samples(model, request$monitors, iterations, thin, by = iterations)
    }
    # The first draw is sampled separately, to check the memory that the others will take.
    first <- draw_samples(1, request$thin)
    check_monitor_sizes(lengths(first), request)
    rest <- draw_samples(request$kept - 1, request$thin)
    sampling_end <- get_time()
    concatenate_draws <- function(a, b) array(c(a, b), c(head(dim(a), -2), request$kept))
    list(
      draws = Map(concatenate_draws, first, rest),
      compile_seconds = state$compile_end - start_time,
      sampling_seconds = sampling_end - state$compile_end
    )
  })
}
