# The covariance of a directed graph, and the power method.
B <- matrix(0, 4, 4)
B[2, 1] <- 0.8; B[3, 1] <- -0.5; B[4, 2] <- 0.6; B[4, 3] <- 0.7
D <- diag(c(1, 0.5, 0.8, 0.3))
A <- solve(diag(4) - B)
Sigma <- A %*% D %*% t(A)
Omega <- t(diag(4) - B) %*% solve(D) %*% (diag(4) - B)
moral <- 1 * (abs(Omega) > 1e-10) - diag(4)
tol <- 1e-10
v <- rep(1, 4)
for (it in 1:500) {
  w <- drop(Sigma %*% v)
  w <- w / sqrt(sum(w^2))
  if (sum(abs(w - v)) < tol) break
  v <- w
}
top <- drop(v %*% Sigma %*% v)
vec <- matrix(Sigma, ncol = 2)
