# Sample moments, a Cholesky factor and the Gaussian likelihood.
set.seed(1)
n <- 60
p <- 4
Sigma <- 0.6^abs(outer(1:p, 1:p, "-"))
U <- chol(Sigma)
Z <- matrix(rnorm(n * p), n, p)
X <- Z %*% U
x.bar <- colMeans(X)
S <- cov(X)
sds <- apply(X, 2, sd)
R <- cor(X)
K <- solve(S)
pcor <- -cov2cor(K)
diag(pcor) <- 1
log.det <- log(det(S))
loglik <- -n / 2 * (p * log(2 * pi) + log.det + sum(diag(S %*% K)))
widest <- which.max(sds)
check <- max(abs(S %*% K - diag(p)))
