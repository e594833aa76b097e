#' # Lab 9: Stein and Ledoit–Wolf shrinkage
#'
#' The large eigenvalues of S are too large, and the small ones too small (lab 7). A shrinkage
#' estimator keeps the eigenvectors of S and pulls its eigenvalues together. We build four, and then
#' reproduce table 2 of Ledoit and Wolf (2004), *Journal of Multivariate Analysis* 88, 365–411.

set.seed(9)
results <- list()

#' ## The design
#'
#' There are n = 40 normal rows of p = 20 variables with known mean zero, so S = X′X/n. The true
#' covariance is diagonal, with log-normal eigenvalues of mean 1 and variance ½.
#'
#' We rescale each set of eigenvalues to have *exactly* that mean and variance. The paper does not
#' say so: it is our reading of the design. Under it, the risk of S is (p + 1.5)/n = 0.5375.

n <- 40
p <- 20
draw <- function() {
  z <- rnorm(p)
  spectrum <- function(spread) exp(spread * z) / mean(exp(spread * z))
  spread <- uniroot(function(s) mean((spectrum(s) - 1)^2) - 0.5, c(0, 10), tol = 1e-14)$root
  truth <- diag(spectrum(spread))
  list(x = matrix(rnorm(n * p), n) %*% sqrt(truth), truth = truth)
}
first <- draw()

#' ## Linear shrinkage
#'
#' Ledoit and Wolf average S with mI, where m is the mean variance. With ‖A‖² = tr(AA′)/p, let
#'
#' > d² = ‖S − mI‖² and b² = min(d², ∑‖xₖxₖ′ − S‖² / n²).
#'
#' Then b²/d², the share of the spread of S that is noise, is the weight on mI.
#'
#' R's corpcor is often called Ledoit–Wolf, but it is Schäfer and Strimmer's estimator, which
#' shrinks correlations and variances separately. Notice that its answer differs.

ledoit_wolf <- function(x) {
  s <- crossprod(x) / n
  target <- mean(diag(s)) * diag(p)
  noise <- (mean(rowSums(x^2)^2) - sum(s^2)) / n
  weight <- min(1, noise / sum((s - target)^2))
  weight * target + (1 - weight) * s
}
results$ledoit_wolf <- ledoit_wolf(first$x)
results$corpcor <- matrix(corpcor::cov.shrink(first$x, verbose = FALSE), p)

#' ## Stein's estimator
#'
#' Stein replaces the eigenvalues l₁ > … > lₚ of S by n lᵢ/αᵢ, where
#'
#' > αᵢ = n − p + 1 + 2lᵢ ∑ 1/(lᵢ − lⱼ), summed over j ≠ i.
#'
#' Notice that close neighbours make these values negative or disordered. His repair pools adjacent
#' ones. It is an isotonic regression of the reciprocals αᵢ/(n lᵢ), with weights lᵢ.
#'
#' Both estimators put the top eigenvalues *below* the true ones, and rightly. The eigenvectors of S
#' are not the true ones, and the true variance along them is less extreme.

with_eigenvalues <- function(x, change) {
  e <- eigen(crossprod(x) / n, symmetric = TRUE)
  e$vectors %*% (change(e$values) * t(e$vectors))
}
raw_stein <- function(l) {
  gaps <- outer(l, l, "-")
  diag(gaps) <- Inf
  n * l / (n - p + 1 + 2 * l * rowSums(1 / gaps))
}
stein <- function(x) with_eigenvalues(x, function(l) 1 / Iso::pava(1 / raw_stein(l), w = l))

l <- eigen(crossprod(first$x) / n)$values
results$raw_stein_eigenvalues <- raw_stein(l)
results$stein <- stein(first$x)
shown <- cbind(truth = sort(diag(first$truth), TRUE), S = l, Stein = eigen(results$stein)$values)
print(round(cbind(shown, raw = raw_stein(l)), 2))

matplot(shown, type = "b", pch = 1, xlab = "rank", ylab = "eigenvalue")
legend("topright", colnames(shown), col = 1:3, lty = 1:3)

#' ## The published table
#'
#' The paper has two more rivals. Haff's empirical Bayes estimator is
#'
#' > (pn − 2n − 2)/(pn²) · det(S)^(1/p) I + n/(n + 1) · S,
#'
#' and the minimax estimator multiplies lᵢ by n/(n + p + 1 − 2i). The risk is the mean of
#' ‖estimate − Σ‖², and PRIAL is the percentage by which it improves on that of S.
#'
#' The paper's "Stein–Haff" column is the better of Stein's estimator and a variant by Haff. Ours is
#' Stein's alone.

estimators <- list(
  S = function(x) crossprod(x) / n,
  "Ledoit-Wolf" = ledoit_wolf,
  Haff = function(x) {
    s <- crossprod(x) / n
    (p * n - 2 * n - 2) / (p * n^2) * det(s)^(1 / p) * diag(p) + n / (n + 1) * s
  },
  Stein = stein,
  minimax = function(x) with_eigenvalues(x, function(l) l * n / (n + p + 1 - 2 * (1:p)))
)

replicates <- if (getOption("lab.full", FALSE)) 1000 else 500
losses <- replicate(replicates, with(draw(), {
  sapply(estimators, function(estimator) sum((estimator(x) - truth)^2) / p)
}))
results$risk <- rowMeans(losses)
results$standard_error <- apply(losses, 1, sd) / sqrt(replicates)
results$prial <- 100 * (1 - results$risk / results$risk[["S"]])
print(round(do.call(rbind, results[c("risk", "standard_error", "prial")]), 4))
boxplot(t(losses), ylab = "loss")

inputs <- list(replicates = replicates)

#' ## Exercises
#'
#' 1. Raise the variance of the true eigenvalues from ½ to 4. Does linear shrinkage still win?
#' 2. Stein designed his estimator for the loss tr(EΣ⁻¹) − log det(EΣ⁻¹) − p. Rank the five by that.
#' 3. Take n = 10. Which of the five are still defined, and which are invertible?
