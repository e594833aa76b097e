# BDgraph repeats a seeded run only on one core, and its progress messages can crash a short run.

draw_gwishart <- function(graph, b, scale, draws, seed) {
  # Its threads wait for each other in every small step, which on a busy machine takes minutes.
  BDgraph::get_cores(cores = 1, verbose = FALSE)
  set.seed(seed)
  BDgraph::rgwish(n = draws, adj = graph, b = b, D = scale, threshold = 1e-8)
}

draw_wishart <- function(graph, b, scale, draws, seed) {
  set.seed(seed)
  BDgraph::rwish(n = draws, p = nrow(scale), b = b, D = scale)
}

log_constants <- function(graph, b, scale, draws, repeats, seed) {
  set.seed(seed)
  replicate(repeats, as.vector(BDgraph::gnorm(graph, b = b, D = scale, iter = draws)))
}

# `start` is "empty", "full", or each edge's chance of being in the graph that a run starts from.
run_chains <- function(chains, seed, start, search) {
  set.seed(seed)
  lapply(seq_len(chains), function(chain) {
    if (is.matrix(start)) {
      upper <- upper.tri(start) * (runif(length(start)) < start)
      start <- upper + t(upper)
    }
    fit <- search(start)
    list(p_links = unname(fit$p_links), K_hat = unname(fit$K_hat))
  })
}

# A symmetric `data` is taken for the scatter matrix X'X.
search_gaussian <- function(data, n, edge_prior, b, algorithm, iterations, burn_in,
    chains, seed, jump = NULL, start = "empty") {
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph(
      data, n = n, method = "ggm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      g.prior = edge_prior, df.prior = b, g.start = graph, jump = jump, cores = 1, verbose = FALSE
    )
  })
}

# A column gets the rank likelihood, unless it is `fixed` at its normal scores.
search_copula <- function(data, n, edge_prior, b, algorithm, iterations, burn_in,
    chains, seed, jump = NULL, start = "empty", fixed = logical(ncol(data))) {
  data[is.nan(data)] <- NA
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph(
      data, n = n, method = "gcgm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      not.cont = 1 - as.vector(fixed), g.prior = edge_prior, df.prior = b, g.start = graph,
      jump = jump, cores = 1, verbose = FALSE
    )
  })
}

# From 20 variables on, the default `jump` toggles several edges at once, which has another target.
search_pseudo_likelihood <- function(data, n, edge_prior, algorithm, iterations, burn_in,
    chains, seed, jump = 1, start = "empty") {
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph.mpl(
      data, n = n, method = "ggm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      g.prior = edge_prior, g.start = graph, jump = jump, cores = 1, verbose = FALSE
    )
  })
}

# The t model stops with an error unless `jump` is 1, which is not its default from 20 variables on.
search_student <- function(data, n, edge_prior, b, df, algorithm, iterations, burn_in,
    chains, seed, jump = 1, start = "empty") {
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph(
      data, n = n, method = "tgm", nu = df, algorithm = algorithm, iter = iterations,
      burnin = burn_in, g.prior = edge_prior, df.prior = b, g.start = graph, jump = jump,
      cores = 1, verbose = FALSE
    )
  })
}

search_discrete <- function(data, n, edge_prior, method, prior_count, algorithm, iterations,
    burn_in, chains, seed, jump = 1, start = "empty") {
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph.mpl(
      data, n = n, method = method, transfer = TRUE, alpha = prior_count, algorithm = algorithm,
      iter = iterations, burnin = burn_in, g.prior = edge_prior, g.start = graph, jump = jump,
      cores = 1, verbose = FALSE
    )
  })
}

# `q` and `beta` have an entry for each cell. `share` is 1 less each column's zero inflation.
search_count <- function(data, n, edge_prior, b, q, beta, share, algorithm, iterations, burn_in,
    chains, seed, jump = NULL, start = "empty") {
  run_chains(chains, seed, start, function(graph) {
    BDgraph::bdgraph.dw(
      data, n = n, q = q, beta = beta, pii = share, algorithm = algorithm, iter = iterations,
      burnin = burn_in, g.prior = edge_prior, df.prior = b, g.start = graph, jump = jump,
      cores = 1, verbose = FALSE
    )
  })
}

latent_bounds <- function(data, q, beta, share) {
  found <- BDgraph::get_bounds_dw(data, q, beta, share, nrow(data), ncol(data))
  list(lower = found$lower_bounds, upper = found$upper_bounds)
}

# NULL where its second stage fails, as it does on some lists of candidates.
climb <- function(data, method, prior_count, rule) {
  capture.output(fit <- tryCatch(
    BDgraph::bdgraph.mpl(
      data, method = method, transfer = TRUE, algorithm = "hc", alpha = prior_count,
      operator = rule, cores = 1, verbose = FALSE
    ),
    error = function(condition) {
      if (!startsWith(deparse(conditionCall(condition))[1], "edges[")) stop(condition)
    }
  ))
  unname(fit$selected_graph)
}

# Its default adapts the proposal to the last 100 draws for ever, which need not keep the posterior.
regress_counts <- function(counts, covariates, prior_sd, zero_inflated, iterations, burn_in,
    chains, seed) {
  set.seed(seed)
  table <- data.frame(y = as.vector(counts), matrix(covariates, length(counts)))
  lapply(seq_len(chains), function(chain) {
    capture.output(fit <- BDgraph::bdw.reg(
      table, y ~ ., iter = iterations, burnin = burn_in, par.q = c(0, prior_sd),
      par.beta = c(0, prior_sd), par.pi = c(1, 1), ZI = zero_inflated, adapt = FALSE, print = FALSE
    ))
    unname(fit$sample)
  })
}

simulate <- function(p, n, graph, probability, b, seed) {
  set.seed(seed)
  found <- BDgraph::bdgraph.sim(p = p, n = n, graph = graph, prob = probability, b = b)
  lapply(unclass(found)[c("G", "data", "sigma", "K")], function(part) unname(unclass(part)))
}
