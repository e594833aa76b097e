# The joint graphical lasso from its definition, by the alternating direction method of multipliers.
# A matrix has one column for each group, which holds that group's p by p matrix.

soft <- function(x, limit) sign(x) * pmax(abs(x) - limit, 0)

# Fusing keeps the order of each row, so it is an isotonic regression of shifted values.
fuse <- function(x, limit) {
  groups <- ncol(x)
  place <- order(row(x), x)
  shifted <- matrix(x[place], ncol = groups, byrow = TRUE) -
    outer(limit, 2 * seq_len(groups) - groups - 1)
  fitted <- matrix(-Inf, nrow(x), groups)
  for (from in seq_len(groups)) {
    least <- Inf
    for (to in groups:from) {
      least <- pmin(least, rowMeans(shifted[, from:to, drop = FALSE]))
      fitted[, to] <- pmax(fitted[, to], least)
    }
  }
  x[place] <- t(fitted)
  x
}

# NULL if it does not converge.
fit_joint <- function(covariances, weights, lasso, joint, fused, tol) {
  p <- round(sqrt(nrow(covariances)))
  off <- c(1 - diag(p))
  by_group <- function(f) matrix(vapply(seq_along(weights), f, numeric(p * p)), p * p)
  # All groups are put in one common unit, which the penalties follow.
  units <- c(tcrossprod(sqrt(rowMeans(covariances[off == 0, , drop = FALSE]))))
  s <- covariances / units
  sizes <- by_group(function(g) c(tcrossprod(sqrt(s[off == 0, g]))))
  z <- (1 - off) / sizes
  u <- 0 * z
  rho <- mean(weights)
  for (iteration in seq_len(20000)) {
    k <- by_group(function(g) {
      e <- eigen(matrix(rho * (z[, g] - u[, g]) / weights[g] - s[, g], p), symmetric = TRUE)
      step <- rho / weights[g]
      c(tcrossprod(e$vectors %*% diag(sqrt((e$values + sqrt(e$values^2 + 4 * step)) / (2 * step)), p)))
    })
    before <- z
    if (fused) {
      # Beyond a row's range, more fusion changes nothing and only costs digits.
      limit <- pmin(joint / (rho * units), rowSums(abs(k + u)))
      z <- soft(fuse(k + u, limit), off * lasso / (rho * units))
    } else {
      z <- soft(k + u, off * lasso / (rho * units))
      z <- z * pmax(1 - off * joint / (rho * units) / pmax(sqrt(rowSums(z^2)), 1e-300), 0)
    }
    u <- u + k - z
    if (iteration %% 10 > 0) next
    # rho u is a subgradient of the penalty at z.
    gap <- by_group(function(g) {
      inverse <- tryCatch(chol2inv(chol(matrix(z[, g], p))), error = function(e) Inf)
      c(inverse) - s[, g] - rho * u[, g] / weights[g]
    })
    if (max(abs(gap) / sizes) <= tol / 10) return(list(precisions = z / units, iterations = iteration))
    balance <- sqrt(sum((k - z)^2) / sum(z^2)) / sqrt(sum((z - before)^2) / sum(u^2))
    factor <- if (iteration > 2000 || is.nan(balance)) 1 else if (balance > 3) 2 else if (balance < 1 / 3) 0.5 else 1
    if (rho * factor < 1e-8) factor <- 1
    rho <- rho * factor
    u <- u / factor
  }
  NULL
}
