# Fitted objects and a sparse matrix.
library(Matrix)
set.seed(2)
x <- matrix(rnorm(500), 100) %*% chol(toeplitz(0.6^(0:4)))
pca <- prcomp(x)
variances <- pca$sdev^2
fit <- glasso::glasso(cor(x), 0.15, penalize.diagonal = FALSE)
graph <- Matrix(1 * (abs(fit$wi) > 1e-6) - diag(5), sparse = TRUE)
degree <- rowSums(graph)
model <- lm(x[, 1] ~ x[, 2:5])
slopes <- coef(model)[-1]
