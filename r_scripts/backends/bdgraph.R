# BDgraph repeats a seeded run only on one core, and its progress messages can crash a short run.

draw_gwishart <- function(graph, b, scale, draws, seed) {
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

simulate <- function(p, n, graph, probability, b, seed) {
  set.seed(seed)
  found <- BDgraph::bdgraph.sim(p = p, n = n, graph = graph, prob = probability, b = b)
  lapply(unclass(found)[c("G", "data", "sigma", "K")], function(part) unname(unclass(part)))
}
