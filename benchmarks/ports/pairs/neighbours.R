# Neighbourhood selection by the lasso, one regression for each variable.
library(glmnet)
set.seed(8)
d <- 6; N <- 150
sim <- huge::huge.generator(N, d, graph = "band", verbose = FALSE)
Y <- scale(sim$data)
lambda <- 0.15
Beta <- matrix(0, d, d)
for (j in seq_len(d)) {
  lasso <- glmnet(Y[, -j], Y[, j], lambda = lambda, standardize = FALSE, intercept = FALSE)
  Beta[-j, j] <- as.numeric(lasso$beta)
}
chosen <- Beta != 0
AND <- chosen & t(chosen)
n.edges <- sum(AND) / 2
strength <- colSums(abs(Beta))
