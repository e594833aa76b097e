# Conditional laws, canonical correlations and whitening.
x <- as.matrix(LifeCycleSavings)
write.csv(x, "savings.csv", row.names = FALSE)
S <- cov(x)
S11 <- S[1:2, 1:2]; S12 <- S[1:2, 3:5]; S22 <- S[3:5, 3:5]
coefs <- S12 %*% solve(S22)
schur <- S11 - coefs %*% t(S12)
can.cor <- sqrt(eigen(solve(S11) %*% coefs %*% t(S12))$values)
e <- eigen(cor(x), symmetric = TRUE)
half <- e$vectors %*% diag(1 / sqrt(e$values)) %*% t(e$vectors)
white <- scale(x) %*% half
mutual <- -0.5 * sum(log(1 - can.cor^2))
wilks <- list(lambda = det(schur) / det(S11), df = 6)
