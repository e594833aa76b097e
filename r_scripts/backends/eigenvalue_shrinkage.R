# Estimators that replace the eigenvalues of the unbiased covariance `s`, from their definitions.

# eigen(s) loses the small eigenvalues when units differ; the SVD of a pivoted root keeps them.
spectrum_of <- function(s, rank) {
  deviation <- sqrt(diag(s))
  e <- eigen(cov2cor(s), symmetric = TRUE)
  top <- seq_len(rank)
  root <- t(e$vectors[, top, drop = FALSE] * deviation) * sqrt(e$values[top])
  pivoted <- qr(root, LAPACK = TRUE)
  parts <- svd(t(qr.R(pivoted)), nu = ncol(s), nv = 0)
  list(values = parts$d^2, vectors = parts$u[order(pivoted$pivot), , drop = FALSE])
}

stein <- function(s, dof) {
  p <- ncol(s)
  e <- spectrum_of(s, p)
  l <- e$values
  # Within a block, the two terms of each pair sum to 2.
  alpha <- function(block) {
    size <- length(block)
    size * (dof - p + size) + 2 * sum(l[block] / outer(l[block], l[-block], "-"))
  }
  value <- function(block) dof * sum(l[block]) / alpha(block)
  merged <- function(blocks, k) {
    blocks[[k - 1]] <- c(blocks[[k - 1]], blocks[[k]])
    blocks[-k]
  }

  blocks <- split(seq_len(p), cumsum(c(TRUE, -diff(l) > 1e-8 * l[-p])))
  for (k in rev(seq_along(blocks)[-1])) {
    if (alpha(blocks[[k]]) <= 0) blocks <- merged(blocks, k)
  }
  repeat {
    values <- vapply(blocks, value, 0)
    rising <- which(diff(values) > 0)
    if (!length(rising)) break
    blocks <- merged(blocks, max(rising) + 1)
  }
  e$vectors %*% (rep(values, lengths(blocks)) * t(e$vectors))
}

epanechnikov <- function(x) 3 / (4 * sqrt(5)) * pmax(1 - x^2 / 5, 0)

# The principal value of the integral of epanechnikov(t) / (pi (t - x)). The closed form cancels far
# from the kernel, where 20-point Gauss-Legendre quadrature is exact to rounding.
hilbert <- function(x) {
  edge <- ifelse(abs(x) == sqrt(5), 0, (1 - x^2 / 5) * log(abs((sqrt(5) - x) / (sqrt(5) + x))))
  closed <- -3 * x / 10 + 3 / (4 * sqrt(5)) * edge

  k <- 1:19
  jacobi <- matrix(0, 20, 20)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  rule <- eigen(jacobi, symmetric = TRUE)
  nodes <- sqrt(5) * rule$values
  weights <- 2 * sqrt(5) * rule$vectors[1, ]^2 * epanechnikov(nodes)
  quadrature <- 0
  for (i in seq_along(nodes)) quadrature <- quadrature + weights[i] / (nodes[i] - x)
  ifelse(abs(x) < 5, closed, quadrature) / pi
}

nonlinear <- function(s, dof) {
  p <- ncol(s)
  e <- spectrum_of(s, min(p, dof))
  l <- e$values
  h <- l * dof^(-1 / 3)
  smoothed <- function(kernel, at) colMeans(kernel(outer(-l, at, "+") / h) / h)
  f <- smoothed(epanechnikov, l)
  hf <- smoothed(hilbert, l)
  ratio <- p / dof
  d <- if (p <= dof) {
    l / ((pi * ratio * l * f)^2 + (1 - ratio - pi * ratio * l * hf)^2)
  } else {
    null <- 1 / (pi * (ratio - 1) * smoothed(hilbert, 0))
    c(l / ((pi * l * f)^2 + (pi * l * hf)^2), rep(null, p - dof))
  }
  e$vectors %*% (d * t(e$vectors))
}
