# Dispersed starts for the nodes that have none in the request. The model is evaluated parents
# first. Where a start is invalid or saturates a link, its ancestors move towards their centres.
# NA marks a value that cannot be evaluated here, which is left to the engine.
LINK_MARGIN <- 5 # how far a link's argument may exceed twice its size at the centre
MIN_SPREAD <- 1e-8
MAX_PASSES <- 10
# Each group of four chains starts an element in each quarter of its range, in one of these orders.
STRATUM_ORDERS <- local({
  orders <- as.matrix(expand.grid(1:4, 1:4, 1:4, 1:4))
  unname(orders[apply(orders, 1, anyDuplicated) == 0, ])
})

# `code` runs the statement for every index, and `shape_code` visits its indices.
parse_statement <- function(statement) {
  loops <- paste(statement$loops, collapse = " ")
  node <- paste0(statement$name, statement$indices)
  body <- if (statement$is_stochastic) {
    sprintf(
      "{.prior <- .distributions$%s; if (!anyNA(%s)) .check(.prior, %s) else
        .start.%s <<- %s <<- .draw(.prior, .position.%s, %s, %s)}",
      statement$expression, node, node, node, node, node, statement$lower, statement$upper
    )
  } else {
    sprintf("%s <<- %s", node, statement$expression)
  }
  indices <- sub("^\\s*\\[(.*)\\]$", "\\1", statement$indices)
  parse_code <- function(text) tryCatch(str2lang(paste(loops, text)), error = function(e) NULL)
  c(statement, list(
    code = parse_code(body),
    shape_code = if (nzchar(indices)) parse_code(sprintf(".extend(%s)", indices))
  ))
}

resize_array <- function(values, shape) {
  if (all(is.na(values))) return(array(NA_real_, shape))
  values <- as.array(values)
  resized <- array(NA_real_, pmax(shape, dim(values)))
  resized[arrayInd(seq_along(values), dim(values))] <- values
  resized
}

# The largest index in each dimension that the statement defines, or 0 if an index is empty.
measure_shape <- function(statement, nodes) {
  shape <- 0
  extend <- function(...) shape <<- pmax.int(shape, vapply(list(...), max, 0))
  try(eval(statement$shape_code, list(.extend = extend), nodes), silent = TRUE)
  shape
}

# Returns the `starts`, and for each statement `is_invalid` and its largest `link_size`.
# Without `positions` every node is at its centre, and the arrays are sized as they are reached.
evaluate_model <- function(statements, values, spreads, positions = NULL) {
  statement_index <- 0
  is_discrete <- logical()
  is_invalid <- logical(length(statements))
  link_size <- numeric(length(statements))
  functions <- new.env(parent = jags_functions)
  for (link in c("exp", "ilogit", "phi", "icloglog")) {
    functions[[link]] <- local({
      inverse_link <- get(link, jags_functions)
      function(x) {
        link_size[statement_index] <<- max(link_size[statement_index], abs(x), na.rm = TRUE)
        inverse_link(x)
      }
    })
  }
  functions$.distributions <- bugs_distributions
  functions$.check <- function(prior, value) {
    if (is.null(prior$log_density)) return()
    density <- prior$log_density(value)
    if (any(is.nan(density) | is.infinite(density))) is_invalid[statement_index] <<- TRUE
  }
  functions$.draw <- function(prior, position, lower, upper) {
    name <- statements[[statement_index]]$name
    spread <- unname(spreads[name])
    if (is.na(spread)) return(NA_real_)
    is_discrete[name] <<- isTRUE(prior$is_discrete)
    value <- prior$start(if (is.null(positions)) 0.5 else position, spread, lower, upper)
    if (any(is.nan(value) | is.infinite(value))) is_invalid[statement_index] <<- TRUE
    value
  }
  nodes <- list2env(values, parent = functions)
  node_names <- unique(vapply(statements, `[[`, "", "name"))
  for (name in node_names) {
    if (is.null(nodes[[name]])) nodes[[name]] <- NA_real_
    nodes[[paste0(".start.", name)]] <- nodes[[name]] * NA_real_
    nodes[[paste0(".position.", name)]] <- positions[[name]]
  }
  run_statement <- function(statement) {
    if (is.null(positions) && !is.null(statement$shape_code)) {
      shape <- measure_shape(statement, nodes)
      for (name in if (isTRUE(all(shape > 0))) paste0(c("", ".start."), statement$name)) {
        is_larger <- any(shape > dim(as.array(nodes[[name]])))
        if (is_larger) nodes[[name]] <- resize_array(nodes[[name]], shape)
      }
    }
    eval(statement$code, new.env(parent = nodes))
    anyNA(nodes[[statement$name]])
  }
  # A recursion through two statements needs further passes.
  pending <- seq_along(statements)
  known_count <- 0
  for (pass in seq_len(MAX_PASSES)) {
    pending <- Filter(x = pending, function(index) {
      statement_index <<- index
      tryCatch(suppressWarnings(run_statement(statements[[index]])), error = function(e) TRUE)
    })
    previous_count <- known_count
    known_count <- sum(!is.na(unlist(mget(node_names, nodes), use.names = FALSE)))
    if (!length(pending) || known_count == previous_count) break
  }
  list(
    nodes = mget(node_names, nodes),
    starts = sapply(names(spreads), function(n) nodes[[paste0(".start.", n)]], simplify = FALSE),
    discrete_names = names(which(is_discrete)),
    is_invalid = is_invalid,
    link_size = link_size
  )
}

# A position in (0, 1) for each element. The first seed of a group of four orders its strata.
draw_positions <- function(templates, seeds, chain) {
  member <- (chain - 1) %% 4 + 1
  set.seed(seeds[[chain - member + 1]])
  orders <- lapply(lengths(templates), sample.int, n = nrow(STRATUM_ORDERS), replace = TRUE)
  # A stream of its own: the chain's seed also ordered the strata, or will drive the sampler.
  set.seed(seeds[[chain]], kind = "Wichmann-Hill")
  on.exit(RNGkind("default"))
  Map(templates, orders, f = function(template, order) {
    replace(template, TRUE, (STRATUM_ORDERS[order, member] - runif(length(order))) / 4)
  })
}

# Shrinks spreads until the starts are valid. A node that has no valid start is left out.
search_starts <- function(statements, values, centre, positions) {
  spreads <- sapply(names(positions), function(name) 1)
  link_limit <- 2 * centre$link_size + LINK_MARGIN
  pinned <- character()
  repeat {
    trial <- evaluate_model(statements, values, spreads, positions)
    factors <- replace(spreads, TRUE, 1)
    discrete <- character()
    for (index in which(trial$is_invalid | trial$link_size > link_limit)) {
      ancestors <- intersect(unlist(statements[[index]]$ancestors), names(spreads))
      factor <- min(0.8, max(0.001, link_limit[index] / trial$link_size[index]), na.rm = TRUE)
      if (trial$is_invalid[index]) {
        factor <- if (centre$is_invalid[index]) 0 else min(factor, 0.25)
        if (factor > 0) discrete <- union(discrete, intersect(ancestors, trial$discrete_names))
      }
      factors[ancestors] <- pmin(factors[ancestors], factor)
    }
    # A discrete node's median is discontinuous, so one that contradicts the data is held at its
    # value in `centre`, before its parents' spread shrinks.
    discrete <- setdiff(intersect(discrete, centre$discrete_names), pinned)
    if (length(discrete)) {
      pinned <- c(pinned, discrete)
      values[discrete] <- centre$nodes[discrete]
      spreads[discrete] <- NA
      next
    }
    if (all(factors == 1 | is.na(spreads))) break
    spreads <- spreads * factors
    spreads[which(spreads < MIN_SPREAD)] <- NA
  }
  starts <- Filter(function(start) !all(is.na(start)), trial$starts)
  if (length(starts)) c(starts, centre$starts[pinned])
}

# The chain's starts: those of the request, and those that could be derived.
disperse_starts <- function(request, chain) {
  initial_values <- request$starts[[chain]]
  if (is.null(request$start_plan)) return(initial_values)
  statements <- lapply(request$start_plan$statements, parse_statement)
  # Compiling these functions to bytecode would take longer than running them on most models.
  jit_level <- compiler::enableJIT(0)
  on.exit(compiler::enableJIT(jit_level))
  values <- request$data
  declarations <- request$start_plan$declarations
  for (name in setdiff(names(declarations), names(values))) {
    shape <- try(eval(str2lang(declarations[[name]]), request$data, jags_functions), silent = TRUE)
    if (is.numeric(shape)) values[[name]] <- array(NA_real_, shape)
  }
  for (name in names(initial_values)) {
    observed <- values[[name]]
    values[[name]] <- initial_values[[name]]
    if (!is.null(observed)) values[[name]][!is.na(observed)] <- observed[!is.na(observed)]
  }
  centre <- evaluate_model(statements, values, sapply(unlist(request$start_plan$names), \(name) 0))
  for (name in names(centre$nodes)) {
    sized <- centre$nodes[[name]] * NA_real_
    if (length(values[[name]]) != length(sized)) values[[name]] <- sized
  }
  positions <- draw_positions(centre$starts, request$seeds, chain)
  c(initial_values, search_starts(statements, values, centre, positions))
}
