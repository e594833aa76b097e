# Principal components, canonical correlation and discriminant analysis. Variances divide by n.

components_stats <- function(rows, mean, standardize) {
  fit <- prcomp(rows, center = if (is.null(mean)) TRUE else mean, scale. = standardize)
  # prcomp divides by n - 1, in the variances or in the scale of each column.
  ratio <- (nrow(rows) - 1) / nrow(rows)
  list(
    variances = fit$sdev^2 * if (standardize) 1 else ratio,
    loadings = fit$rotation,
    scores = fit$x / if (standardize) sqrt(ratio) else 1
  )
}

components_script <- function(covariance, centred, standardize) {
  deviations <- sqrt(diag(covariance))
  units <- if (standardize) deviations else rep(1, nrow(covariance))
  # eigen(covariance) would lose the small variances when the units differ widely.
  shape <- eigen(cov2cor(covariance), symmetric = TRUE)
  kept <- shape$values > 1e-12 * shape$values[1]
  root <- t(t(shape$vectors[, kept, drop = FALSE]) * sqrt(shape$values[kept]))
  axes <- svd(deviations / units * root)
  list(
    variances = axes$d^2, loadings = axes$u,
    scores = if (!is.null(centred)) centred %*% (axes$u / units)
  )
}

canonical_stats <- function(rows, first, second, mean) {
  if (!is.null(mean)) rows <- sweep(rows, 2, mean)
  x <- rows[, first, drop = FALSE]
  y <- rows[, second, drop = FALSE]
  fit <- cancor(x, y, xcenter = is.null(mean), ycenter = is.null(mean))
  # cancor's variates have a sum of squares of 1.
  rescale <- function(coefficients) coefficients[, seq_along(fit$cor), drop = FALSE] * sqrt(nrow(rows))
  list(correlations = fit$cor, first = rescale(fit$xcoef), second = rescale(fit$ycoef))
}

# W with W' covariance W = I.
whitener <- function(covariance) {
  shape <- eigen(cov2cor(covariance), symmetric = TRUE)
  shape$vectors %*% (t(shape$vectors) / sqrt(shape$values)) / sqrt(diag(covariance))
}

canonical_script <- function(covariance, first, second) {
  left <- whitener(covariance[first, first, drop = FALSE])
  right <- whitener(covariance[second, second, drop = FALSE])
  pairs <- svd(t(left) %*% covariance[first, second, drop = FALSE] %*% right)
  list(correlations = pairs$d, first = left %*% pairs$u, second = right %*% pairs$v)
}

discriminant_mass <- function(rows, codes, priors, unbiased, pooled) {
  # lda takes a column with a standard deviation below `tol` for a constant.
  units <- apply(rows, 2, sd)
  scaled <- sweep(rows, 2, units, "/")
  method <- if (unbiased) "moment" else "mle"
  if (pooled) {
    fit <- MASS::lda(scaled, factor(codes), prior = priors, method = method, tol = 1e-8)
    # Its squared singular values carry the factor of an F statistic.
    weight <- nrow(rows) / (length(priors) - unbiased)
    answer <- list(directions = fit$scaling / units, separation = fit$svd^2 / weight)
  } else {
    fit <- MASS::qda(scaled, factor(codes), prior = priors, method = method)
    answer <- list(covariances = lapply(seq_along(priors), function(class) {
      crossprod(solve(matrix(fit$scaling[, , class], ncol(rows)))) * tcrossprod(units)
    }))
  }
  # predict()$class breaks near ties at random, so only the probabilities go back.
  c(answer, list(posterior = predict(fit, scaled)$posterior, means = sweep(fit$means, 2, units, "*")))
}

discriminant_script <- function(rows, codes, priors, covariances, pooled) {
  means <- rowsum(rows, codes) / tabulate(codes)
  scores <- sapply(seq_along(priors), function(class) {
    white <- whitener(covariances[[if (pooled) 1 else class]])
    distances <- rowSums((sweep(rows, 2, means[class, ]) %*% white)^2)
    log(priors[class]) + as.numeric(determinant(white)$modulus) - distances / 2
  })
  odds <- exp(scores - apply(scores, 1, max))
  answer <- list(posterior = odds / rowSums(odds), means = means, covariances = covariances)
  if (!pooled) return(answer)
  white <- whitener(covariances[[1]])
  axes <- svd(sqrt(priors) * sweep(means, 2, colSums(priors * means)) %*% white)
  c(answer, list(directions = white %*% axes$v, separation = axes$d^2))
}
