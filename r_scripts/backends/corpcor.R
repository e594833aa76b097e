shrink <- function(rows, shrink_variances) {
  fit <- if (shrink_variances) {
    corpcor::cov.shrink(rows, verbose = FALSE)
  } else {
    corpcor::cov.shrink(rows, lambda.var = 0, verbose = FALSE)
  }
  list(
    covariance = matrix(fit, ncol(rows)),
    shrinkage = attr(fit, "lambda"),
    variance_shrinkage = attr(fit, "lambda.var")
  )
}
