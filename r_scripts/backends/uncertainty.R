# The bootstrap's draws and summaries, and de-biased edge tests.

may_decline <- "huge"

# `n` holds the size of each group that is resampled by itself.
resamples <- function(n, replicates, seed) {
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  t(replicate(replicates, unlist(lapply(n, sample.int, replace = TRUE))))
}

# `draws` has a row for each resample and a column for each pair.
percentiles <- function(draws, level) {
  bound <- function(chance) apply(draws, 2, quantile, chance, names = FALSE, type = 7)
  list(frequency = colMeans(draws != 0), lower = bound((1 - level) / 2), upper = bound((1 + level) / 2))
}

# huge.inference returns only the p-values, so the estimate behind them is written out here.
edge_tests <- function(rows, precision, adjust) {
  p_value <- huge::huge.inference(rows, precision, precision != 0, type = "Gaussian")$p
  pairs <- p_value[lower.tri(p_value)]
  list(
    estimate = 2 * precision - precision %*% cor(rows) %*% precision,
    standard_error = sqrt((tcrossprod(diag(precision)) + precision^2) / nrow(rows)),
    p_value = pairs,
    adjusted = p.adjust(pairs, adjust)
  )
}
