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

densities <- function(df, scale, points, inverse) {
  density <- if (inverse) MCMCpack::diwish else MCMCpack::dwish
  vapply(points, function(point) density(point, df, scale), 0)
}
