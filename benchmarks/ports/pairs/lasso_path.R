# The graphical lasso along a path, chosen by BIC.
library(glasso)
set.seed(11)
p <- 8
n <- 120
Omega <- diag(p)
Omega[abs(row(Omega) - col(Omega)) == 1] <- 0.4
X <- MASS::mvrnorm(n, rep(0, p), solve(Omega))
S <- cov(X)
lambdas <- c(0.4, 0.2, 0.1, 0.05)
bic <- edges <- numeric(length(lambdas))
for (i in seq_along(lambdas)) {
  K <- glasso(S, lambdas[i], penalize.diagonal = FALSE)$wi
  edges[i] <- sum(abs(K[upper.tri(K)]) > 1e-6)
  bic[i] <- n * (sum(S * K) - log(det(K))) + log(n) * edges[i]
}
best <- which.min(bic)
fit <- glasso(S, lambdas[best])
precision <- fit$wi
partial <- -cov2cor(precision)
