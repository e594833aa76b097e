#' # Lab 10: Sparse covariance matrices
#'
#' If most covariances are zero or tiny, estimating them only adds noise. Banding and tapering drop
#' entries by their position, thresholding by their size, and a penalised likelihood does so while
#' staying positive definite. The mean is known to be zero throughout, so S = X′X/n.

full <- getOption("lab.full", FALSE)
set.seed(10)
results <- list()

normal_rows <- function(n, sigma) matrix(rnorm(n * ncol(sigma)), n) %*% chol(sigma)
second_moment <- function(x) crossprod(x) / nrow(x)
lags <- function(p) abs(outer(1:p, 1:p, "-"))

#' ## Two kinds of zero
#'
#' A zero in Σ says that two variables are independent. A zero in Ω = Σ⁻¹ says that they are
#' independent *given the rest*. In the chain 1 – 2 – 3, the ends are correlated through the middle.
#' So there are two graphs, and this lab is about the first.

chain <- matrix(c(1, -0.5, 0, -0.5, 1, -0.5, 0, -0.5, 1), 3)
results$chain_covariance <- solve(chain)
print(solve(chain))

#' ## Thresholding, banding and tapering
#'
#' - Thresholding keeps the diagonal, and the entries with |sᵢⱼ| > M√(log p / n).
#' - Banding keeps the entries with |i − j| ≤ k (both: Bickel and Levina 2008).
#' - Tapering multiplies by 2 − 2|i − j|/k, clipped to [0, 1] (Cai, Zhang and Zhou 2010).
#'
#' Here σᵢⱼ = 0.7^|i − j| and M = 1. Notice that none of the three need be positive definite. Adding
#' a multiple of I repairs that, and keeps the zeros.

threshold <- function(s, level) s * (abs(s) > level | row(s) == col(s))
band <- function(s, k) s * (lags(ncol(s)) <= k)
taper <- function(s, k) s * pmin(pmax(2 - 2 * lags(ncol(s)) / k, 0), 1)
smallest <- function(s) min(eigen(s, TRUE, only.values = TRUE)$values)

n <- 60
p <- 30
sigma <- 0.7^lags(p)
x <- normal_rows(n, sigma)
s <- second_moment(x)
level <- sqrt(log(p) / n)
estimates <- list(thresholded = threshold(s, level), banded = band(s, 3), tapered = taper(s, 6))
results[names(estimates)] <- estimates
results$smallest_eigenvalues <- sapply(estimates, smallest)
results$repaired <- with(estimates, banded + max(0.01 - smallest(banded), 0) * diag(p))
print(results$smallest_eigenvalues)

#' ## Choosing the bandwidth
#'
#' Split the rows at random. Band the covariance of one third, and measure its distance from the
#' covariance of the rest by the largest absolute column sum. Average over 50 splits.

set.seed(10)
bandwidths <- 0:12
split_loss <- rowMeans(replicate(50, {
  training <- sample(n, n / 3)
  sapply(bandwidths, function(k) {
    norm(band(second_moment(x[training, ]), k) - second_moment(x[-training, ]), "O")
  })
}))
results$split_loss <- split_loss
results$chosen_bandwidth <- bandwidths[which.min(split_loss)]
plot(bandwidths, split_loss, type = "b", xlab = "bandwidth", ylab = "loss on the other rows")

#' ## Bias against variance
#'
#' For fixed weights wᵢⱼ, the mean squared Frobenius error is known exactly:
#'
#' > ∑ (1 − wᵢⱼ)² σᵢⱼ² + wᵢⱼ² (σᵢⱼ² + σᵢᵢσⱼⱼ)/n.
#'
#' Notice that thresholding gains least. It ignores the order of the variables, which here is real
#' information. In return it gives the same answer after any shuffle.

set.seed(100)
risk_replicates <- if (full) 1000 else 100
results$risk <- rowMeans(replicate(risk_replicates, {
  s <- second_moment(normal_rows(n, sigma))
  fits <- list(S = s, thresholded = threshold(s, level), banded = band(s, 3), tapered = taper(s, 6))
  sapply(fits, function(estimate) sum((estimate - sigma)^2))
}))
print(results$risk)

#' ## Penalties
#'
#' Minimise ‖S − Σ‖² + c ∑ P(|σᵢⱼ|), summed over i ≠ j. The problem separates into one for each
#' entry. With c = 2 it gives the classical rules below. The lasso, P(t) = λt, shrinks every entry
#' by λ. SCAD has P′(t) = min(λ, max(aλ − t, 0)/(a − 1)) and MCP has P′(t) = max(λ − t/γ, 0), where
#' t is the entry's *absolute* value, so both leave large entries alone.
#'
#' Mind the range of the sum. The lecture sums over i < j, which is c = ½. glasso sums over i ≠ j,
#' so it needs half the lecture's λ.

soft <- function(s, lambda) sign(s) * pmax(abs(s) - lambda, 0)
scad <- function(s, lambda, a = 3.7) {
  middle <- soft(s, a * lambda / (a - 1)) * (a - 1) / (a - 2)
  ifelse(abs(s) <= 2 * lambda, soft(s, lambda), ifelse(abs(s) <= a * lambda, middle, s))
}
mcp <- function(s, lambda, gamma = 3) {
  ifelse(abs(s) <= gamma * lambda, soft(s, lambda) * gamma / (gamma - 1), s)
}
entries <- seq(-0.99, 0.99, by = 0.02)
results$rules <- sapply(list(lasso = soft, scad = scad, mcp = mcp), function(f) f(entries, 0.2))
matplot(entries, results$rules, type = "l", xlab = "sample covariance", ylab = "estimate")

pair <- matrix(c(1, 0.5, 0.5, 1), 2)
results$glasso_covariance <- sapply(c(0.2, 0.1), function(rho) {
  glasso::glasso(pair, rho, penalize.diagonal = FALSE, thr = 1e-12)$w[1, 2]
})

#' ## The penalised likelihood
#'
#' Now minimise log det Σ + tr(Σ⁻¹S) + λ ∑ |σᵢⱼ|, over i ≠ j (Lam and Fan 2009; Bien and Tibshirani
#' 2011). The answer is positive definite, but the problem is not convex. R takes proximal gradient
#' steps here, and Python descends one column at a time: two algorithms, which must meet.

penalized <- function(s, lambda) {
  gradient <- function(sigma) {
    inverse <- chol2inv(chol(sigma))
    inverse - inverse %*% s %*% inverse
  }
  weights <- lambda * (row(s) != col(s))
  sigma <- diag(diag(s))
  slope <- gradient(sigma)
  step <- 0.25
  repeat {
    move <- soft(sigma - step * slope, step * weights) - sigma
    if (max(abs(move)) < 1e-9 * step) return(sigma)
    # Halve a step that leaves the positive definite matrices, or is too long for the curvature.
    new_slope <- tryCatch(gradient(sigma + move), error = function(indefinite) NULL)
    if (is.null(new_slope) || step * sum((new_slope - slope) * move) > 1.5 * sum(move^2)) {
      step <- step / 2
    } else {
      sigma <- sigma + move
      slope <- new_slope
    }
  }
}

tridiagonal <- function(p) diag(p) + 0.3 * (lags(p) == 1)
results$penalized <- penalized(second_moment(normal_rows(400, tridiagonal(12))), 0.12)
print(round(results$penalized, 2))

#' ## The Lam–Fan rate
#'
#' Let s count the nonzero off-diagonal entries. With λ of order √(log p / n), some local minimiser
#' has a squared Frobenius error of order at most (p + s) log p / n. So the error divided by that
#' rate should stay bounded as n and p grow. The error of S is of order p²/n, and its ratio should
#' not. A simulation cannot prove a bound, but it could expose a false one.
#'
#' We draw S directly, by Bartlett's decomposition (lab 8), so that n can be huge. Notice that the
#' lasso's ratio rises at first and then levels off, while that of S climbs with p. At these
#' small p, the lasso's bias still costs about as much as it saves, or more.

draw_s <- function(n, truth) {
  p <- ncol(truth)
  triangle <- matrix(rnorm(p^2), p) * lower.tri(truth) + diag(sqrt(qchisq(runif(p), n + 1 - 1:p)))
  tcrossprod(t(chol(truth)) %*% triangle) / n
}

rate_replicates <- if (full) 50 else 6
settings <- expand.grid(n = 200 * 16^(0:3), p = c(10, 20, 40))
ratios <- t(mapply(function(n, p) {
  truth <- tridiagonal(p)
  errors <- replicate(rate_replicates, {
    s <- draw_s(n, truth)
    c(lasso = sum((penalized(s, 2 * sqrt(log(p) / n)) - truth)^2), S = sum((s - truth)^2))
  })
  rowMeans(errors) / ((p + 2 * (p - 1)) * log(p) / n)
}, settings$n, settings$p))
results$error_over_rate <- ratios
print(cbind(settings, round(ratios, 2)))

inputs <- list(
  x = x, chain = chain, entries = entries, replicates = c(risk_replicates, rate_replicates)
)

#' ## Exercises
#'
#' 1. Shuffle the columns of `x` and the truth alike, and repeat the comparison of risks.
#' 2. Show that tapering with an even k is the average of banding with k/2, …, k − 1.
#' 3. Most of the lasso's error in the last section is bias. In Python, pass `shape="scad"` to
#'    `wb.PenalizedCovariance`. What happens to the ratio at large n?
