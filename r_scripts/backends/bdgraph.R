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

run_chains <- function(chains, seed, search) {
  set.seed(seed)
  lapply(seq_len(chains), function(chain) {
    fit <- search()
    list(p_links = unname(fit$p_links), K_hat = unname(fit$K_hat))
  })
}

# A symmetric `data` is taken for the scatter matrix X'X.
search_gaussian <- function(data, n, edge_prior, b, algorithm, iterations, burn_in,
    chains, seed) {
  run_chains(chains, seed, function() {
    BDgraph::bdgraph(
      data, n = n, method = "ggm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      g.prior = edge_prior, df.prior = b, g.start = "empty", cores = 1, verbose = FALSE
    )
  })
}

# Marking every column as not continuous gives each of them the rank likelihood.
search_copula <- function(data, n, edge_prior, b, algorithm, iterations, burn_in,
    chains, seed) {
  data[is.nan(data)] <- NA
  run_chains(chains, seed, function() {
    BDgraph::bdgraph(
      data, n = n, method = "gcgm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      not.cont = rep(1, ncol(data)), g.prior = edge_prior, df.prior = b, g.start = "empty",
      cores = 1, verbose = FALSE
    )
  })
}

# From 20 variables on, the default `jump` toggles several edges at once, which has another target.
search_pseudo_likelihood <- function(data, n, edge_prior, algorithm, iterations, burn_in,
    chains, seed) {
  run_chains(chains, seed, function() {
    BDgraph::bdgraph.mpl(
      data, n = n, method = "ggm", algorithm = algorithm, iter = iterations, burnin = burn_in,
      g.prior = edge_prior, g.start = "empty", jump = 1, cores = 1, verbose = FALSE
    )
  })
}

simulate <- function(p, n, graph, probability, b, seed) {
  set.seed(seed)
  found <- BDgraph::bdgraph.sim(p = p, n = n, graph = graph, prob = probability, b = b)
  lapply(unclass(found)[c("G", "data", "sigma", "K")], function(part) unname(unclass(part)))
}
