# huge has no tolerance to set, but each repeat of a penalty resumes from the answer to the last.
fit_precision <- function(cov, penalty, repeats) {
  # Anything that fails this test is silently taken for observations.
  stopifnot(isSymmetric(cov))
  fit <- huge::huge.glasso(cov, lambda = rep(penalty, repeats), scr = FALSE, verbose = FALSE)
  # It walks the penalties from last to first.
  as.matrix(fit$icov[[1]])
}
