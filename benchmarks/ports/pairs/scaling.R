# Iterative proportional scaling on a cycle of four variables.
S <- matrix(c(4, 2, 1, 1.5, 2, 5, 2.2, 0.4, 1, 2.2, 3, 1.1, 1.5, 0.4, 1.1, 6), 4)
cliques <- matrix(c(1, 2, 3, 4, 2, 3, 4, 1), ncol = 2)
n <- 50
K <- diag(4)
iter <- 0
repeat {
  old <- K
  for (k in 1:4) {
    a <- cliques[k, ]
    K[a, a] <- K[a, a] + solve(S[a, a]) - solve(solve(K)[a, a])
  }
  iter <- iter + 1
  change <- max(abs(K - old))
  if (change < 1e-6) break
}
W <- solve(K)
deviance <- n * (sum(diag(K %*% S)) - log(det(K %*% S)) - 4)
p.value <- pchisq(deviance, 2, lower.tail = FALSE)
