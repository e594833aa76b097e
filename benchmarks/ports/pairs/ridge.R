# Ridge precision matrices, scored on a test set.
set.seed(23)
p <- 10
x <- matrix(rnorm(60 * p), 60) %*% chol(0.3 + 0.7 * diag(p))
train <- sort(sample(60, 40))
xtr <- scale(x[train, ], scale = FALSE)
xte <- sweep(x[-train, ], 2, colMeans(x[train, ]))
S <- crossprod(xtr) / 40
out <- NULL
for (a in 10^(-2:0)) {
  K <- solve(S + a * diag(p))
  ll <- (determinant(K)$modulus - mean(rowSums((xte %*% K) * xte))) / 2
  out <- rbind(out, c(a, ll, kappa(K, exact = TRUE)))
}
a <- out[which.max(out[, 2]), 1]
K <- solve(S + a * diag(p))
beta <- -K[1, -1] / K[1, 1]
