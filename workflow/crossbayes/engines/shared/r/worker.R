# The server of worker.py. Each line of standard input names a directory with a request, which the
# `sample_chains` function of an engine's script handles. The process exits at the end of input.
arguments <- commandArgs(trailingOnly = TRUE)
options(warn = 1)

read_request <- function() {
  connection <- file("request.bin", "rb")
  on.exit(close(connection))
  decode_arrays <- function(entry) {
    if (!is.list(entry)) return(entry)
    if (!identical(names(entry), ".shape")) return(lapply(entry, decode_arrays))
    shape <- as.integer(entry$.shape)
    values <- readBin(connection, "double", prod(shape))
    values[is.nan(values)] <- NA
    if (length(shape) > 1) array(values, shape) else values
  }
  request <- decode_arrays(jsonlite::read_json("request.json"))
  request$monitors <- unlist(request$monitors)
  request
}

write_reply <- function(reply) {
  connection <- file("reply.bin", "wb")
  on.exit(close(connection))
  encode_arrays <- function(entry) {
    if (is.list(entry)) return(lapply(entry, encode_arrays))
    if (!is.array(entry)) return(entry)
    writeBin(as.double(entry), connection)
    list(.shape = I(unname(dim(entry))))
  }
  jsonlite::write_json(encode_arrays(reply), "reply.json", auto_unbox = TRUE, digits = NA)
}

get_time <- function() as.numeric(Sys.time())

check_monitor_sizes <- function(sizes, request) {
  if (sum(sizes) > request$max_monitored) {
    stop(sprintf(
      "The monitors have %.0f values per draw, and the limit is %.0f. '%s' has %.0f: %s",
      sum(sizes), request$max_monitored, names(which.max(sizes)), max(sizes),
      "name fewer nodes in the study's `parameters`, or raise `thin`."
    ))
  }
}

# `run_chain(chain)` returns `draws`, `compile_seconds` and `sampling_seconds`.
run_chains <- function(request, run_chain) {
  try_chain <- function(chain) tryCatch(run_chain(chain), error = identity)
  chains <- parallel::mclapply(seq_along(request$seeds), try_chain, mc.cores = request$threads)
  for (chain in chains) {
    if (inherits(chain, "error")) stop(chain)
    if (is.null(chain)) stop("A chain's process died. It may have run out of memory.")
  }
  sum_over_chains <- function(name) sum(vapply(chains, `[[`, 0, name))
  list(
    chains = lapply(chains, `[[`, "draws"),
    compile_seconds = sum_over_chains("compile_seconds"),
    sampling_seconds = sum_over_chains("sampling_seconds")
  )
}

# One line for worker.py. A chain's forked process inherits this handler and the output stream.
print_condition <- function(condition) {
  text <- trimws(gsub("\\s+", " ", conditionMessage(condition)))
  cat(paste0("\n", if (inherits(condition, "warning")) "[Warning] " else "[Message] ", text, "\n"))
  flush(stdout())
  tryInvokeRestart(if (inherits(condition, "warning")) "muffleWarning" else "muffleMessage")
}

handle_request <- function(request) {
  withCallingHandlers(sample_chains(request), warning = print_condition, message = print_condition)
}

for (library_file in arguments[-(1:2)]) source(library_file)
source(arguments[1])
input <- file("stdin", "r")
while (length(directory <- readLines(input, 1))) {
  setwd(directory)
  Sys.setenv(TMPDIR = directory)
  tempdir(check = TRUE)
  request <- read_request()
  cat(request$model, file = "model.bug")
  reply <- tryCatch(handle_request(request), error = function(e) list(error = conditionMessage(e)))
  write_reply(reply)
  rm(request, reply)
  cat("\n", arguments[2], "\n", sep = "")
  flush(stdout())
}
