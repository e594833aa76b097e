# Ledoit and Wolf's estimator, written as functions.
centre <- function(x) sweep(x, 2, colMeans(x))

ledoit_wolf <- function(x) {
  xc <- centre(x)
  n <- nrow(x)
  s <- crossprod(xc) / n
  mu <- mean(diag(s))
  d2 <- sum((s - mu * diag(ncol(x)))^2)
  b2 <- sum(apply(xc, 1, function(row) sum((tcrossprod(row) - s)^2))) / n^2
  weight <- min(b2 / d2, 1)
  list(estimate = weight * mu * diag(ncol(x)) + (1 - weight) * s, weight = weight)
}

stein_loss <- function(estimate, truth) {
  ratio <- estimate %*% solve(truth)
  sum(diag(ratio)) - log(det(ratio)) - nrow(truth)
}

set.seed(3)
truth <- diag(1:6)
small <- MASS::mvrnorm(12, rep(0, 6), truth)
large <- MASS::mvrnorm(80, rep(0, 6), truth)
fit_small <- ledoit_wolf(small)
fit_large <- ledoit_wolf(large)
losses <- c(stein_loss(fit_small$estimate, truth), stein_loss(fit_large$estimate, truth))
