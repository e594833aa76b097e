# How often each edge of a correlation graph survives subsampling.
set.seed(9)
n <- 80; p <- 6; n.sub <- 12
Data <- matrix(rnorm(n * p), n, p) + rnorm(n)
cut <- 0.5
graph_of <- function(x) {
  r <- cor(x)
  a <- (abs(r) > cut) * 1
  diag(a) <- 0
  a
}
full <- graph_of(Data)
freq <- matrix(0, p, p)
for (s in seq_len(n.sub)) {
  keep <- sample(n, 40)
  freq <- freq + graph_of(Data[keep, ]) / n.sub
}
xi <- 2 * freq * (1 - freq)
instability <- mean(xi[upper.tri(xi)])
deg <- rowSums(full)
hub <- which.max(rowSums(freq))
