# The EM algorithm for a Gaussian sample with gaps.
aq <- airquality[1:60, 1:4]
write.csv(aq, "air.csv", row.names = FALSE)
Y <- as.matrix(aq)
n.missing <- colSums(is.na(Y))
mu <- colMeans(Y, na.rm = TRUE)
Sigma <- diag(apply(Y, 2, var, na.rm = TRUE))
for (step in 1:15) {
  filled <- Y
  extra <- matrix(0, 4, 4)
  for (i in which(!complete.cases(Y))) {
    m <- is.na(Y[i, ])
    B <- Sigma[m, !m, drop = FALSE] %*% solve(Sigma[!m, !m])
    filled[i, m] <- mu[m] + B %*% (Y[i, !m] - mu[!m])
    extra[m, m] <- extra[m, m] + Sigma[m, m] - B %*% Sigma[!m, m]
  }
  mu <- colMeans(filled)
  Sigma <- (crossprod(sweep(filled, 2, mu)) + extra) / nrow(Y)
}
Rho <- cov2cor(Sigma)
entropy <- 0.5 * log(det(2 * pi * exp(1) * Sigma))
