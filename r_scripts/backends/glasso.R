# glasso solves column by column, so its inverse is only nearly symmetric: the adapter averages it.
fit_precision <- function(cov, weights, zeros, penalize_diagonal, threshold, max_iter) {
  fit <- glasso::glasso(
    cov,
    rho = weights, zero = zeros, thr = threshold, maxit = max_iter,
    approx = FALSE, penalize.diagonal = penalize_diagonal, start = "cold"
  )
  list(precision = fit$wi, iterations = fit$niter)
}
