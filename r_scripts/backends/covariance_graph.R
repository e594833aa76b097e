# The sample size only enters the deviance, which is not used.
fit_graph <- function(s, graph, tol) {
  labels <- paste0("v", seq_len(ncol(s)))
  dimnames(s) <- dimnames(graph) <- list(labels, labels)
  ggm::fitCovGraph(graph, s, n = ncol(s) + 1, alg = "icf", tol = tol)$Shat
}
