# huge and glasso put a node's coefficients in its column; these functions return them in its row.

# huge has no tolerance to set, but each penalty resumes from the answer to the one before.
huge_neighborhoods <- function(correlation, penalties) {
  # Anything that fails this test is silently taken for observations.
  stopifnot(isSymmetric(correlation))
  fit <- huge::huge.mb(correlation, lambda = penalties, scr = FALSE, verbose = FALSE)
  t(as.matrix(fit$beta[[length(penalties)]]))
}


huge_tiger <- function(rows, penalties) {
  fit <- huge::huge.tiger(rows, lambda = penalties, verbose = FALSE)
  last <- length(penalties)
  list(coefficients = t(as.matrix(fit$beta[[last]])), diagonal = diag(fit$icov[[last]]))
}

huge_threshold <- function(correlation, penalty) {
  stopifnot(isSymmetric(correlation))
  as.matrix(huge::huge.ct(correlation, lambda = penalty, verbose = FALSE)$path[[1]]) != 0
}

glasso_neighborhoods <- function(correlation, weights, threshold) {
  # It takes the log determinant of the coefficients, for a likelihood that is not used here.
  fit <- suppressWarnings(glasso::glasso(
    correlation,
    rho = weights, thr = threshold, approx = TRUE, penalize.diagonal = FALSE, start = "cold"
  ))
  t(fit$wi)
}

ggm_known_graph <- function(correlation, graph, tol) {
  labels <- paste0("v", seq_len(nrow(graph)))
  dimnames(correlation) <- dimnames(graph) <- list(labels, labels)
  # The sample size only scales the deviance.
  fit <- ggm::fitConGraph(graph, correlation, n = 1, tol = tol)
  list(precision = solve(fit$Shat), iterations = fit$it)
}
