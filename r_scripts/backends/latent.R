# The latent-variable graphical lasso from its definition, by the alternating direction method of
# multipliers on the constraint precision = sparse - low_rank.

with_eigenvalues <- function(x, f) {
  e <- eigen(x, symmetric = TRUE)
  tcrossprod(e$vectors %*% diag(sqrt(f(e$values)), nrow(x)))
}

# NULL if it does not converge.
fit_latent <- function(correlation, weights, trace_weights, tol) {
  p <- nrow(correlation)
  sparse <- diag(p)
  low_rank <- u <- 0 * sparse
  rho <- 1
  for (iteration in seq_len(20000)) {
    before <- sparse - low_rank
    precision <- with_eigenvalues(
      rho * (before - u) - correlation, function(d) (d + sqrt(d^2 + 4 * rho)) / (2 * rho)
    )
    target <- precision + low_rank + u
    sparse <- sign(target) * pmax(abs(target) - weights / rho, 0)
    subgradient <- rho * (target - sparse)
    low_rank <- with_eigenvalues(
      sparse - precision - u - diag(trace_weights, p) / rho, function(d) pmax(d, 0)
    )
    after <- sparse - low_rank
    u <- u + precision - after
    if (iteration %% 10 > 0) next
    # At the optimum, the covariance less the correlations is a subgradient of both penalties.
    slack <- tryCatch(chol2inv(chol(after)), error = function(e) Inf) - correlation
    if (max(abs(slack - subgradient), sqrt(sum((slack - rho * u)^2))) <= tol / 10) {
      return(list(sparse = sparse, low_rank = low_rank, iterations = iteration))
    }
    balance <- sqrt(sum((precision - after)^2) / sum(after^2)) / sqrt(sum((after - before)^2) / sum(u^2))
    factor <- if (iteration > 2000 || is.nan(balance)) 1 else if (balance > 3) 2 else if (balance < 1 / 3) 0.5 else 1
    if (rho * factor < 1e-8) factor <- 1
    rho <- rho * factor
    u <- u / factor
  }
  NULL
}
