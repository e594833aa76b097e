# Partial correlations and their tests. The port has its own name for everything.
write.csv(swiss, "swiss.csv", row.names = FALSE)
dat <- as.matrix(swiss)
S <- var(dat)
Theta <- solve(S)
P <- -Theta / sqrt(outer(diag(Theta), diag(Theta)))
r <- P[upper.tri(P)]
z <- atanh(r) * sqrt(nrow(dat) - ncol(dat) - 1)
pv <- 2 * pnorm(-abs(z))
surprise <- -log10(pv)
