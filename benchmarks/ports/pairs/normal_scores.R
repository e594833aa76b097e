# The nonparanormal transform, and a test for each pair.
st <- as.data.frame(state.x77[, 1:5])
write.csv(st, "states.csv")
n <- nrow(st)
U <- apply(st, 2, rank) / (n + 1)
Z <- qnorm(U)
C <- cor(Z)
tests <- list()
for (j in 2:5) tests[[names(st)[j]]] <- cor.test(Z[, 1], Z[, j])$p.value
adjusted <- p.adjust(unlist(tests), "bonferroni")
chi2 <- -(n - 1 - (2 * 5 + 5) / 6) * log(det(C))
strongest <- which(abs(C - diag(5)) == max(abs(C - diag(5))), arr.ind = TRUE)[1, ]
vif <- diag(solve(C))
