# Each function returns the coefficients A of X = A X + e, and the variances of e.

decomposed <- function(covariance) {
  root <- t(chol(covariance))
  coefficients <- diag(nrow(root)) - diag(root) * forwardsolve(root, diag(nrow(root)))
  list(coefficients = coefficients * lower.tri(root), innovations = diag(root)^2)
}

with_innovations <- function(correlation, coefficients) {
  residual <- diag(nrow(correlation)) - coefficients
  list(coefficients = coefficients, innovations = diag(residual %*% correlation %*% t(residual)))
}

banded <- function(correlation, bandwidth) {
  coefficients <- 0 * correlation
  for (j in seq_len(nrow(correlation))) {
    before <- utils::tail(seq_len(j - 1), bandwidth)
    if (length(before)) {
      coefficients[j, before] <- solve(correlation[before, before], correlation[before, j])
    }
  }
  with_innovations(correlation, coefficients)
}

# The columns of `rows` have a mean square of 1. Row j of `weights` holds regression j's penalties.
# NULL if glmnet runs out of passes.
lasso <- function(rows, weights, threshold) {
  coefficients <- 0 * weights
  for (j in seq_len(ncol(rows))[-1]) {
    before <- seq_len(j - 1)
    # glmnet needs two columns and ignores one of zeros. It rescales the factors to a mean of 1.
    factors <- weights[j, c(before, 1)]
    fit <- suppressWarnings(glmnet::glmnet(
      cbind(rows[, before], 0), rows[, j],
      lambda = mean(factors), penalty.factor = if (any(factors > 0)) factors else factors + 1,
      standardize = FALSE, intercept = FALSE, thresh = threshold, maxit = 1e7
    ))
    if (fit$jerr != 0) return(NULL)
    coefficients[j, before] <- as.numeric(fit$beta)[before]
  }
  with_innovations(crossprod(rows) / nrow(rows), coefficients)
}
