# Soft thresholding, scored against the truth on a held-out half.
set.seed(21)
truth <- diag(6); truth[1, 2] <- truth[2, 1] <- truth[3, 4] <- truth[4, 3] <- 0.5
E <- matrix(rnorm(100 * 6), ncol = 6)
X <- E %*% chol(truth)
half <- sample(100, 50)
S1 <- cov(X[half, ])
S2 <- cov(X[-half, ])
soft <- function(S, t) {
  out <- sign(S) * pmax(abs(S) - t, 0)
  diag(out) <- diag(S)
  return(out)
}
ts <- c(0.05, 0.1, 0.2, 0.3)
fits <- lapply(ts, function(t) soft(S1, t))
res <- data.frame(t = ts, loss = sapply(fits, function(f) norm(f - S2, "F")))
res$nonzero <- sapply(fits, function(f) sum(f[upper.tri(f)] != 0))
sv <- svd(S1)
top.share <- sv$d[1] / sum(sv$d)
