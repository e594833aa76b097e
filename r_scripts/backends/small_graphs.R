# Posteriors over every graph on up to three variables, where all graphs are decomposable.

# `score(graph)` gives a graph's log evidence and, if it has one, its mean precision.
average_over_graphs <- function(edge_prior, score) {
  p <- nrow(edge_prior)
  pairs <- which(upper.tri(edge_prior))
  found <- lapply(seq_len(2^length(pairs)) - 1, function(code) {
    graph <- matrix(0, p, p)
    graph[pairs] <- code %/% 2^(seq_along(pairs) - 1) %% 2
    prior <- sum(dbinom(graph[pairs], 1, edge_prior[pairs], log = TRUE))
    c(list(edge_probability = graph + t(graph), prior = prior), score(graph + t(graph)))
  })
  logs <- vapply(found, function(one) one$prior + one$evidence, 0)
  weights <- prop.table(exp(logs - max(logs)))
  names <- setNames(nm = intersect(c("edge_probability", "precision"), names(found[[1]])))
  lapply(names, function(name) Reduce(`+`, Map(function(one, w) w * one[[name]], found, weights)))
}

log_wishart_constant <- function(b, scale) {
  d <- nrow(scale)
  df <- b + d - 1
  df * d / 2 * log(2) + d * (d - 1) / 4 * log(pi) + sum(lgamma((df - seq_len(d) + 1) / 2)) -
    df / 2 * log(det(scale))
}

gaussian <- function(scatter, n, edge_prior, b) {
  p <- nrow(scatter)
  average_over_graphs(edge_prior, function(graph) {
    # Short of the triangle, the cliques are the edges, and each vertex separates its own edges.
    edges <- asplit(which(graph == 1 & upper.tri(graph), arr.ind = TRUE), 1)
    blocks <- c(edges, seq_len(p))
    counts <- c(rep(1, length(edges)), 1 - rowSums(graph))
    if (length(edges) == 3) {
      blocks <- list(1:3)
      counts <- 1
    }
    evidence <- 0
    precision <- matrix(0, p, p)
    for (k in seq_along(blocks)) {
      block <- as.vector(blocks[[k]])
      prior <- diag(length(block))
      posterior <- prior + scatter[block, block]
      evidence <- evidence +
        counts[k] * (log_wishart_constant(b + n, posterior) - log_wishart_constant(b, prior))
      precision[block, block] <- precision[block, block] +
        counts[k] * (b + n + length(block) - 1) * chol2inv(chol(posterior))
    }
    list(evidence = evidence, precision = precision)
  })
}

pseudo_likelihood <- function(scatter, n, edge_prior) {
  average_over_graphs(edge_prior, function(graph) {
    scores <- vapply(seq_len(nrow(graph)), function(j) {
      family <- c(j, which(graph[j, ] == 1))
      k <- length(family) - 1
      residual <- 1 / solve(scatter[family, family])[1]
      lgamma((n + k) / 2) - lgamma((k + 1) / 2) - k * log(n) - (n - 1) / 2 * log(residual)
    }, 0)
    list(evidence = sum(scores))
  })
}
