# The risk of the sample covariance, by simulation.
set.seed(4)
p <- 3
sizes <- c(10, 40)
risk <- numeric(2)
for (s in 1:2) {
  loss <- numeric(25)
  for (r in 1:25) {
    x <- matrix(rnorm(sizes[s] * p), ncol = p)
    S <- crossprod(x) / sizes[s]
    loss[r] <- sum((S - diag(p))^2)
  }
  risk[s] <- mean(loss)
}
theory <- p * (p + 1) / sizes
ratio <- risk / theory
