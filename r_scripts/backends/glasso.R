# glasso solves column by column, so its inverse is only nearly symmetric: the adapter averages it.
# For many fits, there is a multiple of the weights for each, and `cov` may hold a matrix for each.
fit_precision <- function(cov, weights, zeros, penalize_diagonal, threshold, max_iter, multiples = 1) {
  cov <- array(cov, c(dim(weights), length(multiples)))
  fits <- lapply(seq_along(multiples), function(at) {
    glasso::glasso(
      matrix(cov[, , at], nrow(weights)),
      rho = multiples[at] * weights, zero = zeros, thr = threshold, maxit = max_iter,
      approx = FALSE, penalize.diagonal = penalize_diagonal, start = "cold"
    )
  })
  list(precision = simplify2array(lapply(fits, `[[`, "wi")), iterations = sapply(fits, `[[`, "niter"))
}
