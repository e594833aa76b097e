# Linear shrinkage, from the definitions. `x` holds centred rows.

# `weight(unit, distance)` sees S over its mean variance, and that matrix's squared distance from I.
toward_identity <- function(s, weight) {
  p <- ncol(s)
  m <- mean(diag(s))
  distance <- sum((s / m - diag(p))^2)
  w <- if (distance > 1e-28 * p^2) min(1, weight(s / m, distance)) else 0
  list(covariance = w * m * diag(p) + (1 - w) * s, shrinkage = w)
}

ledoit_wolf <- function(x, used = TRUE) {
  n <- nrow(x)
  some <- x[, used, drop = FALSE]
  w <- toward_identity(crossprod(some) / n, function(unit, distance) {
    z <- some / sqrt(mean(some^2))
    errors <- vapply(seq_len(n), function(k) sum((tcrossprod(z[k, ]) - unit)^2), 0)
    sum(errors) / n^2 / distance
  })$shrinkage
  toward_identity(crossprod(x) / n, function(unit, distance) w)
}

oas <- function(s, n, large_p) {
  f <- if (large_p) 1 else 1 - 2 / ncol(s)
  toward_identity(s, function(unit, distance) {
    (f * sum(unit^2) + sum(diag(unit))^2) / ((n + f) * distance)
  })
}

schafer_strimmer <- function(x, dof, shrink_variances) {
  n <- nrow(x)
  p <- ncol(x)
  share <- function(noise, signal) if (signal > 0) min(1, noise / signal) else 1
  # The sampling variance of sum(w) / dof, for each column of products w.
  variability <- function(w) n / dof^2 * colSums(sweep(w, 2, colMeans(w))^2) / (n - 1)

  v <- colSums(x^2) / dof
  z <- sweep(x, 2, sqrt(v), "/")
  r <- crossprod(z) / dof
  noise <- vapply(seq_len(p), function(j) sum(variability(z * z[, j])[-j]), 0)
  w <- share(sum(noise), sum(r[row(r) != col(r)]^2))
  w_var <- share(sum(variability(x^2 / max(v))), sum(((v - median(v)) / max(v))^2))
  if (!shrink_variances) w_var <- 0

  deviation <- sqrt(w_var * median(v) + (1 - w_var) * v)
  list(
    covariance = ((1 - w) * r + w * diag(p)) * tcrossprod(deviation),
    shrinkage = w, variance_shrinkage = w_var
  )
}
