# The correlation of an autoregression by maximum likelihood, and a modified Cholesky factor.
set.seed(12)
p <- 5; n <- 80
ar1 <- function(rho) rho^abs(outer(1:p, 1:p, "-"))
obs <- MASS::mvrnorm(n, numeric(p), ar1(0.4))
S <- crossprod(obs) / n
nll <- function(rho) {
  Sigma <- ar1(rho)
  n / 2 * (determinant(Sigma)$modulus[1] + sum(diag(solve(Sigma, S))))
}
opt <- optimize(nll, c(-0.9, 0.9))
rho.hat <- opt$minimum
grid <- seq(0, 0.8, by = 0.2)
profile <- sapply(grid, nll)
C <- t(chol(S))
D <- diag(C)^2
Tm <- solve(C %*% diag(1 / diag(C)))
kl <- 0.5 * (sum(diag(solve(ar1(0.4), S))) - p - log(det(S) / det(ar1(0.4))))
