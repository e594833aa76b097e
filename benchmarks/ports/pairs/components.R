# Principal components of the arrests data.
write.csv(USArrests, "arrests.csv")
arrests <- USArrests
Z <- scale(arrests)
R <- cor(arrests)
e <- eigen(R)
values <- e$values
V <- e$vectors
share <- values / sum(values)
scores <- Z %*% V
rank2 <- V[, 1:2] %*% diag(values[1:2]) %*% t(V[, 1:2])
error <- sum((R - rank2)^2)
kept <- which(cumsum(share) > 0.9)[1]
