# The bootstrap of a correlation, drawn from R's own stream on both sides.
set.seed(7)
x <- matrix(rnorm(90), 30, 3)
x[, 2] <- x[, 2] + x[, 1]
B <- 40
r.star <- numeric(B)
for (b in 1:B) {
  rows <- sample(30, replace = TRUE)
  r.star[b] <- cor(x[rows, 1], x[rows, 2])
}
se <- sd(r.star)
z <- 0.5 * log((1 + r.star) / (1 - r.star))
interval <- quantile(r.star, c(0.05, 0.95))
third <- x[, 3]
