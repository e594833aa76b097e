#' # Lab 7: What goes wrong in high dimensions
#'
#' Every entry of the sample covariance S is accurate to about 1/√n, however many variables there
#' are. But there are p² entries, and their errors add up. When p/n tends to a constant y > 0, both
#' the eigenvalues and the eigenvectors of S converge to the wrong thing.
#'
#' The mean is known to be zero here, so S = X′X/n.

full <- getOption("lab.full", FALSE)
set.seed(7)
results <- list()

noise <- function(n, p) matrix(rnorm(n * p), n)
eigenvalues <- function(x) eigen(crossprod(x) / nrow(x), TRUE, only.values = TRUE)$values
replicates <- if (full) 100 else 10

#' ## Eigenvalues spread out
#'
#' Let Σ = I, so that every true eigenvalue is 1. For y ≤ 1, those of S fill the interval from
#' a = (1 − √y)² to b = (1 + √y)², with the Marchenko–Pastur density
#'
#' > f(t) = √((b − t)(t − a)) / (2π y t).
#'
#' Notice that ten rows for each variable still leave a factor of 3.7 between the two ends. A scree
#' plot of pure noise slopes.

n <- 400
spectra <- lapply(c(40, 100, 200), function(p) eigenvalues(noise(n, p)))
results$eigenvalues <- unlist(spectra)
print(sapply(spectra, range))

edges <- (1 + c(-1, 1) * sqrt(0.5))^2
hist(spectra[[3]], 25, freq = FALSE, main = "Eigenvalues of S when all are 1", xlab = "eigenvalue")
curve(sqrt(pmax((edges[2] - x) * (x - edges[1]), 0)) / (pi * x), edges[1], edges[2], add = TRUE)

#' ## More data do not help
#'
#' Double n and p together, at y = ½. The extreme eigenvalues approach a = 0.086 and b = 2.914 from
#' inside, and so move *away* from the truth. Their distance from those limits is of the order of
#' the Tracy–Widom scale, (1 ± √y)^(4/3) y^(−1/6) n^(−2/3).

sizes <- c(50, 100, 200, 400)
extremes <- sapply(sizes, function(n) {
  rowMeans(replicate(replicates, range(eigenvalues(noise(n, n / 2)))))
})
dimnames(extremes) <- list(c("smallest", "largest"), sizes)
results$extreme_eigenvalues <- extremes
print(extremes)

#' ## Eigenvectors point the wrong way
#'
#' Now plant one component: Σ = I + βvv′, with v of length 1. The squared overlap (u′v)² between v
#' and the leading eigenvector u of S does not tend to 1 (Johnstone and Lu 2009). Its limit is
#'
#' > max(0, 1 − y/β²) / (1 + y/β)
#'
#' (Paul 2007). Notice the threshold: a component weaker than √y leaves no trace in the limit. Near
#' the threshold, convergence is slow.

direction <- function(p) c(rep(1, 5), rep(0, p - 5)) / sqrt(5)
planted <- function(z, beta) {
  v <- direction(ncol(z))
  z + (sqrt(1 + beta) - 1) * tcrossprod(z %*% v, v)
}
leading <- function(s) eigen(s, TRUE)$vectors[, 1]
overlap <- function(x) sum(leading(crossprod(x)) * direction(ncol(x)))^2

strengths <- c(0.25, 0.5, 1, 2, 4)
by_strength <- replicate(replicates, {
  z <- noise(400, 200)
  sapply(strengths, function(beta) overlap(planted(z, beta)))
})
mean_overlap <- function(n, p) mean(replicate(replicates, overlap(planted(noise(n, p), 2))))
results$overlap_by_strength <- by_strength
results$overlap_with_p_fixed <- sapply(sizes, function(n) mean_overlap(n, 25))
results$overlap_with_p_half_n <- sapply(sizes, function(n) mean_overlap(n, n / 2))
print(cbind(strengths, overlap = rowMeans(by_strength)))

plot(strengths, rowMeans(by_strength), ylim = 0:1, xlab = "beta", ylab = "squared overlap")
curve(pmax(1 - 0.5 / x^2, 0) / (1 + 0.5 / x), add = TRUE)

#' ## Structure is the way out
#'
#' Shrinkage (lab 9) repairs the eigenvalues and keeps the eigenvectors of S, errors included. To
#' repair those, assume something. Our v involves five variables, so most covariances are zero:
#' set to zero every entry of S below 2√(log p / n), as in lab 10.

s <- crossprod(planted(noise(400, 200), 2)) / 400
thresholded <- s * (abs(s) > 2 * sqrt(log(200) / 400) | row(s) == col(s))
vectors <- cbind(sample = leading(s), thresholded = leading(thresholded))
# An eigenvector has no sign of its own: make its largest entry positive.
results$leading_vectors <- apply(vectors, 2, function(u) u * sign(u[which.max(abs(u))]))
print(crossprod(direction(200), vectors)^2)

inputs <- list(replicates = replicates, sizes = sizes, strengths = strengths)

#' ## Exercises
#'
#' 1. Take p = 2n. How many eigenvalues of S are zero, and where do the others lie?
#' 2. Above the threshold, the largest eigenvalue tends to (1 + β)(1 + y/β). Check this, and solve
#'    for an estimate of β.
#' 3. Spread v evenly over all 200 variables. What does thresholding do now?
