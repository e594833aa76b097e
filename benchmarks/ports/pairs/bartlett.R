# A Wishart draw by Bartlett's decomposition, and Box's test.
set.seed(30)
V <- matrix(c(2, 0.6, 0.2, 0.6, 1, 0.3, 0.2, 0.3, 1.5), nrow = 3)
df <- 9
A <- diag(sqrt(rchisq(3, df - 0:2)))
A[lower.tri(A)] <- rnorm(3)
L <- t(chol(V))
W <- L %*% A %*% t(A) %*% t(L)
expected <- df * V
var.W <- df * (V^2 + outer(diag(V), diag(V)))
cars <- mtcars[, c("mpg", "hp", "wt", "am")]
write.csv(cars, "cars.csv", row.names = FALSE)
ns <- c(sum(cars$am == 0), sum(cars$am == 1))
S0 <- cov(cars[cars$am == 0, 1:3])
S1 <- cov(cars[cars$am == 1, 1:3])
Sp <- ((ns[1] - 1) * S0 + (ns[2] - 1) * S1) / (sum(ns) - 2)
M <- (sum(ns) - 2) * log(det(Sp)) - sum((ns - 1) * log(c(det(S0), det(S1))))
md <- mahalanobis(cars[, 1:3], colMeans(cars[, 1:3]), Sp)
outliers <- order(md, decreasing = TRUE)[1:3]
