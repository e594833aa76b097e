maximum_likelihood <- function(rows, mean) {
  # cov.wt reads a single 0 as FALSE and any other single number as TRUE, so centre by hand.
  if (!is.null(mean)) rows <- sweep(rows, 2, mean)
  cov.wt(rows, center = is.null(mean), method = "ML")$cov
}
