# An Ising model by glmnet's logistic lasso of each item on the others.

# The intercept, the slopes and the penalty. NULL if glmnet runs out of passes.
regress_item <- function(x, y, penalty, gamma, thresh) {
  n <- nrow(x)
  if (ncol(x) == 0 || max(abs(cor(x, y))) < 1e-12) {
    return(c(qlogis(mean(y)), numeric(ncol(x)), if (is.null(penalty)) 0 else penalty))
  }
  # glmnet needs two columns, and warns of an answer that fewer than eight rows give.
  fit <- suppressWarnings(glmnet::glmnet(
    if (ncol(x) == 1) cbind(x, 0) else x, y,
    family = "binomial", lambda = penalty, nlambda = 100,
    lambda.min.ratio = if (n < ncol(x)) 0.01 else 1e-4,
    standardize = TRUE, intercept = TRUE, thresh = thresh, maxit = 1e7
  ))
  if (fit$jerr != 0) return(NULL)
  slopes <- as.matrix(fit$beta)[seq_len(ncol(x)), , drop = FALSE]
  # At the head of the path, rounding can leave a slope of 1e-16.
  if (is.null(penalty)) slopes[, 1] <- 0
  best <- which.min(deviance(fit) + colSums(slopes != 0) * (log(n) + 2 * gamma * log(ncol(x))))
  unname(c(fit$a0[best], slopes[, best], if (is.null(penalty)) fit$lambda[best] else penalty))
}

fit_ising <- function(items, penalty, gamma, thresh) {
  p <- ncol(items)
  slopes <- matrix(0, p, p)
  thresholds <- penalties <- numeric(p)
  for (j in seq_len(p)) {
    fit <- regress_item(items[, -j, drop = FALSE], items[, j], penalty, gamma, thresh)
    if (is.null(fit)) return(NULL)
    thresholds[j] <- fit[1]
    slopes[j, -j] <- fit[-c(1, p + 1)]
    penalties[j] <- fit[p + 1]
  }
  list(slopes = slopes, thresholds = thresholds, penalties = penalties)
}
