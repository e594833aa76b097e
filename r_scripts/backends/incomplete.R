# Plain versions, from the definitions, of what no reference package computes for every input.

normal_scores <- function(rows, kind) {
  apply(rows, 2, function(column) {
    n <- sum(!is.na(column))
    place <- rank(column, na.last = "keep")
    edge <- 1 / (4 * n^(1 / 4) * sqrt(pi * log(n)))
    z <- qnorm(if (kind == "shrinkage") place / (n + 1) else pmax(edge, pmin(1 - edge, place / n)))
    z / sd(z, na.rm = TRUE)
  })
}

# Pairwise correlations about a known mean.
cosines <- function(rows, mean) {
  centred <- sweep(rows, 2, mean)
  one <- function(i, j) {
    pair <- na.omit(centred[, c(i, j)])
    sum(pair[, 1] * pair[, 2]) / sqrt(prod(colSums(pair^2)))
  }
  outer(seq_len(ncol(rows)), seq_len(ncol(rows)), Vectorize(one))
}

# Each step regresses the missing cells on the observed ones, one pattern of gaps at a time.
gaussian_em <- function(rows, mean) {
  origin <- if (is.null(mean)) colMeans(rows, na.rm = TRUE) else mean
  unit <- apply(rows, 2, sd, na.rm = TRUE)
  z <- scale(rows, origin, unit)
  patterns <- split(seq_len(nrow(z)), apply(is.na(z), 1, function(r) toString(which(r))))
  mu <- numeric(ncol(z))
  sigma <- diag(ncol(z))
  for (step in 1:20000) {
    filled <- z
    extra <- 0 * sigma
    for (cases in patterns) {
      m <- is.na(z[cases[1], ])
      if (!any(m)) next
      slopes <- solve(sigma[!m, !m, drop = FALSE], sigma[!m, m, drop = FALSE])
      known <- sweep(z[cases, !m, drop = FALSE], 2, mu[!m])
      filled[cases, m] <- sweep(known %*% slopes, 2, mu[m], "+")
      left <- sigma[m, m] - sigma[m, !m, drop = FALSE] %*% slopes
      extra[m, m] <- extra[m, m] + length(cases) * left
    }
    before <- c(mu, sigma)
    if (is.null(mean)) mu <- colMeans(filled)
    sigma <- (crossprod(sweep(filled, 2, mu)) + extra) / nrow(z)
    if (max(abs(c(mu, sigma) - before)) < 1e-13) break
  }
  list(mean = origin + unit * mu, covariance = sigma * outer(unit, unit))
}

polychoric <- function(levels, largest, empty_cell) {
  cuts <- lapply(seq_len(ncol(levels)), function(j) {
    counts <- tabulate(levels[, j])
    c(-9, qnorm(head(cumsum(counts), -1) / sum(counts)), 9)
  })
  result <- diag(ncol(levels))
  for (i in seq_len(ncol(levels))) for (j in seq_len(i - 1)) {
    a <- cuts[[i]]
    b <- cuts[[j]]
    counts <- table(factor(levels[, i], seq_along(a[-1])), factor(levels[, j], seq_along(b[-1])))
    if (length(counts) == 4) counts[counts == 0] <- empty_cell
    loglik <- function(rho) sum(counts * log(pmax(rectangles(a, b, rho), 1e-300))) / sum(counts)
    best <- optimize(loglik, c(-largest, largest), maximum = TRUE, tol = 1e-7)
    end <- sign(best$maximum) * largest
    result[i, j] <- result[j, i] <- if (loglik(end) >= best$objective - 1e-12) end else best$maximum
  }
  result
}

# Polychoric, polyserial or Pearson's, for a pair with two, one or no ordinal columns.
mixed <- function(rows, ordinal, largest, empty_cell) {
  ordinal <- as.logical(ordinal)
  rows[is.nan(rows)] <- NA
  result <- cor(rows, use = "pairwise.complete.obs")
  levels <- apply(rows[, ordinal, drop = FALSE], 2, function(x) as.integer(factor(x)))
  result[ordinal, ordinal] <- polychoric(levels, largest, empty_cell)
  for (i in which(ordinal)) for (j in which(!ordinal)) {
    level <- as.integer(factor(rows[, i]))
    cuts <- qnorm(c(0, cumsum(tabulate(level))) / sum(!is.na(level)))
    z <- rows[, j] - mean(rows[, j], na.rm = TRUE)
    z <- z / sqrt(mean(z^2, na.rm = TRUE))
    loglik <- function(rho) {
      low <- (cuts[level] - rho * z) / sqrt(1 - rho^2)
      high <- (cuts[level + 1] - rho * z) / sqrt(1 - rho^2)
      chance <- ifelse(low > 0, pnorm(-low) - pnorm(-high), pnorm(high) - pnorm(low))
      mean(log(pmax(chance, 1e-300)), na.rm = TRUE)
    }
    best <- optimize(loglik, c(-largest, largest), maximum = TRUE, tol = 1e-8)
    end <- sign(best$maximum) * largest
    result[i, j] <- result[j, i] <- if (loglik(end) >= best$objective - 1e-12) end else best$maximum
  }
  result
}

# Gauss-Legendre nodes and weights on (0, 1), from the Jacobi matrix.
rule <- local({
  k <- 1:15
  jacobi <- matrix(0, 16, 16)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  found <- eigen(jacobi, symmetric = TRUE)
  list(nodes = (found$values + 1) / 2, weights = found$vectors[1, ]^2)
})

# The probability of every cell, integrating over X. Upper tails are reflected to keep their digits.
rectangles <- function(a, b, rho) {
  s <- sqrt(1 - rho^2)
  ends <- sort(unique(c(a, seq(-9, 9, by = s))))
  width <- rep(diff(ends), each = 16)
  start <- rep(head(ends, -1), each = 16)
  x <- start + width * rule$nodes
  centre <- -abs(outer(rho * x, b[-1] - diff(b) / 2, "-"))
  half <- rep(diff(b) / 2, each = length(x))
  given <- pnorm((centre + half) / s) - pnorm((centre - half) / s)
  rowsum(given * dnorm(x) * width * rule$weights, findInterval(start, a))
}
