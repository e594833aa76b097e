# Correlations from R's own functions and from psych, and the repair from Matrix.

plain_correlation <- function(rows, method) {
  cor(rows, method = method, use = if (anyNA(rows)) "pairwise.complete.obs" else "everything")
}

latent_correlation <- function(rows, method) {
  plain <- plain_correlation(rows, method)
  switch(method, pearson = plain, kendall = sin(pi / 2 * plain), spearman = 2 * sin(pi / 6 * plain))
}

polychoric <- function(levels) {
  # The defaults would repair the matrix in another way, and refuse more than eight levels.
  fit <- psych::polychoric(
    levels, smooth = FALSE, global = TRUE, correct = 0, progress = FALSE,
    max.cat = max(levels, na.rm = TRUE)
  )
  fit$rho
}

# nearPD has no floor on the eigenvalues, but a floor of zero on A - floor I is the same problem.
nearest <- function(correlation, floor) {
  shift <- diag(floor, nrow(correlation))
  fit <- Matrix::nearPD(
    correlation - shift, keepDiag = TRUE, do2eigen = FALSE, eig.tol = 1e-14, conv.tol = 1e-12,
    maxit = 10000
  )
  as.matrix(fit$mat) + shift
}
