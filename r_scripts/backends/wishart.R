# Draws come back as a p by p by draws array. With `inverse`, the law is the inverse Wishart.

start_stream <- function(seed) {
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
}

sample_stats <- function(df, scale, draws, seed, inverse) {
  start_stream(seed)
  if (!inverse) return(rWishart(draws, df, scale))
  precisions <- rWishart(draws, df, chol2inv(chol(scale)))
  array(apply(precisions, 3, function(precision) chol2inv(chol(precision))), dim(precisions))
}

sample_mcmcpack <- function(df, scale, draws, seed, inverse) {
  start_stream(seed)
  draw <- if (inverse) MCMCpack::riwish else MCMCpack::rwish
  array(replicate(draws, draw(df, scale)), c(dim(scale), draws))
}

log_densities_mcmcpack <- function(df, scale, points, inverse) {
  density <- if (inverse) MCMCpack::diwish else MCMCpack::dwish
  log(vapply(points, function(point) density(point, df, scale), 0))
}

# stats has no Wishart density: this is that of Bartlett's factor, with the Jacobians.
log_densities_stats <- function(df, scale, points, inverse) {
  p <- nrow(scale)
  root <- chol(if (inverse) chol2inv(chol(scale)) else scale)
  vapply(points, function(point) {
    upper <- chol(if (inverse) chol2inv(chol(point)) else point)
    factor <- backsolve(root, t(upper), transpose = TRUE)
    sum(dchisq(diag(factor)^2, df - 1:p + 1, log = TRUE)) +
      sum(dnorm(factor[lower.tri(factor)], log = TRUE)) -
      sum((p - 1:p) * log(diag(factor))) -
      (p + 1) * sum(log(diag(root))) +
      inverse * 2 * (p + 1) * sum(log(diag(upper)))
  }, 0)
}
