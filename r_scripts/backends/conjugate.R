# The conjugate posteriors, from their definitions. `scatter` is n S about the data's mean.

log_multivariate_gamma <- function(a, p) p * (p - 1) / 4 * log(pi) + sum(lgamma(a - (1:p - 1) / 2))

log_determinant <- function(matrix) 2 * sum(log(diag(chol(matrix))))

posterior <- function(df, scale, ...) {
  list(df = df, scale = scale, covariance = scale / (df - nrow(scale) - 1), ...)
}

jeffreys <- function(scatter, scatter_df) posterior(scatter_df, scatter)

zero_mean <- function(scatter, scatter_df, prior_df, prior_scale) {
  p <- nrow(scatter)
  df <- prior_df + scatter_df
  scale <- prior_scale + scatter
  posterior(df, scale, log_evidence = -scatter_df * p / 2 * log(pi) +
    log_multivariate_gamma(df / 2, p) - log_multivariate_gamma(prior_df / 2, p) +
    prior_df / 2 * log_determinant(prior_scale) - df / 2 * log_determinant(scale))
}

normal_wishart <- function(scatter, n, mean, prior_df, prior_scale, prior_mean, prior_count) {
  count <- prior_count + n
  between <- n * prior_count / count * tcrossprod(mean - prior_mean)
  answer <- zero_mean(scatter + between, n, prior_df, prior_scale)
  answer$log_evidence <- answer$log_evidence + nrow(scatter) / 2 * log(prior_count / count)
  c(answer, list(count = count, mean = (prior_count * prior_mean + n * mean) / count))
}
