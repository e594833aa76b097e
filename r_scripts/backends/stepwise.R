# qgraph's stepwise search. ggmModSelect finds its start, and fits a graph that it has not changed,
# at glasso's default accuracy alone, so both are done here at the accuracy asked for.

on_graph <- function(correlation, graph, threshold) {
  zeros <- which(!graph & upper.tri(graph), arr.ind = TRUE)
  # It warns of a penalty of zero, whatever the rank.
  suppressWarnings(glasso::glasso(
    correlation, 0, zero = if (nrow(zeros)) zeros, thr = threshold, penalize.diagonal = FALSE
  ))$wi
}

edges_of <- function(matrix) (matrix != 0 | t(matrix) != 0) & !diag(nrow(matrix))

stepwise <- function(correlation, n, gamma, start, stepwise, threshold) {
  p <- nrow(correlation)
  score <- function(graph) {
    precision <- on_graph(correlation, graph, threshold)
    loss <- p * log(2 * pi) + sum(precision * correlation) - c(determinant(precision)$modulus)
    n * loss + (p + sum(graph) / 2) * (log(n) + 4 * gamma * log(p))
  }
  if (identical(start, "glasso")) {
    top <- max(abs(correlation[upper.tri(correlation)])) * (1 + 1e-12)
    path <- unique(lapply(top * 0.01^(0:99 / 99), function(penalty) {
      edges_of(glasso::glasso(correlation, penalty, thr = threshold, penalize.diagonal = FALSE)$wi)
    }))
    start <- path[[which.min(sapply(path, score))]]
  } else if (is.character(start)) {
    start <- edges_of(matrix(start == "full", p, p))
  }
  quiet <- pbapply::pboptions(type = "none")
  on.exit(pbapply::pboptions(quiet))
  found <- suppressMessages(suppressWarnings(qgraph::ggmModSelect(
    correlation, n, gamma = gamma, start = start * 0.5 / p, stepwise = stepwise, verbose = FALSE,
    thr = threshold
  )))
  graph <- edges_of(unname(found$graph))
  list(precision = on_graph(correlation, graph, threshold), criterion = score(graph), start = start)
}
