# Cross-validation of a bandwidth.
band <- function(S, k) S * (abs(row(S) - col(S)) <= k)
set.seed(5)
n <- 60; p <- 7
X <- matrix(rnorm(n * p), n) %*% chol(0.5^abs(outer(1:p, 1:p, "-")))
folds <- sample(rep(1:3, length.out = n))
risk <- matrix(NA, 3, 4)
for (f in 1:3) {
  train <- X[folds != f, ]
  test <- X[folds == f, ]
  S.train <- cov(train)
  S.test <- cov(test)
  for (k in 0:3)
    risk[f, k + 1] <- sum((band(S.train, k) - S.test)^2)
}
mean.risk <- colMeans(risk)
k.best <- which.min(mean.risk) - 1
S <- cov(X)
S <- band(S, k.best)
