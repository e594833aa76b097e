#' # Lab 8: Cholesky, spectral and modified Cholesky decompositions
#'
#' A covariance matrix must be positive definite, which ties all its entries together. A
#' decomposition trades that constraint for parameters that are free, and that mean something. The
#' modified Cholesky form goes furthest: it turns covariance estimation into p regressions.
#'
#' Our data are ten measurements in time order. Each depends on the two before it.

set.seed(8)
results <- list()

n <- 100
p <- 10
lag <- outer(1:p, 1:p, "-")
effects <- 0.6 * (lag == 1) - 0.4 * (lag == 2)
innovations <- matrix(rnorm(n * p), n) %*% diag(sqrt(seq(1, 2, length.out = p)))
x <- innovations %*% t(solve(diag(p) - effects))
colnames(x) <- paste0("t", 1:p)
s <- cov.wt(x, method = "ML")$cov

#' ## The Cholesky decomposition
#'
#' Σ = CC′ for exactly one lower triangular C with a positive diagonal. The proof is an algorithm.
#' If the leading block is Σ₁₁ = C₁C₁′, append the row (u′, w), where
#'
#' > u = C₁⁻¹σ₁₂ and w = √(σ₂₂ − u′u).
#'
#' Notice that R's `chol` returns the *upper* triangle C′.

by_rows <- 0 * s
by_rows[1, 1] <- sqrt(s[1, 1])
for (j in 2:p) {
  before <- seq_len(j - 1)
  u <- forwardsolve(by_rows, s[before, j], k = j - 1)
  by_rows[j, 1:j] <- c(u, sqrt(s[j, j] - sum(u^2)))
}
results$cholesky_factor <- t(chol(s))
results$cholesky_factor_by_rows <- by_rows
print(round(by_rows, 2))

#' ## The spectral decomposition
#'
#' Σ = P diag(l) P′, with orthonormal eigenvectors in the columns of P. It gives a second square
#' root, P diag(√l) P′, which is symmetric. Unlike C, it does not depend on the variables' order.

spectrum <- eigen(s, symmetric = TRUE)
results$eigenvalues <- spectrum$values
# An eigenvector has no sign of its own: make its largest entry positive.
results$eigenvectors <- apply(spectrum$vectors, 2, function(v) v * sign(v[which.max(abs(v))]))
results$symmetric_root <- with(spectrum, vectors %*% diag(sqrt(values)) %*% t(vectors))
print(spectrum$values)

#' ## The modified Cholesky decomposition
#'
#' Regress each variable on its predecessors: X = AX + ε, where A is strictly lower triangular and
#' the errors are uncorrelated, with variances D. Then
#'
#' > Σ⁻¹ = (I − A)′ D⁻¹ (I − A) and C = (I − A)⁻¹ D^(1/2).
#'
#' *Any* A and any positive D give a positive definite Σ. Notice that A shows the two lags at a
#' glance, and that C does not.

# `regress(predictors, response)` returns one row's coefficients.
row_by_row <- function(x, regress) {
  x <- scale(x, scale = FALSE)
  a <- matrix(0, p, p)
  for (j in 2:p) a[j, 1:(j - 1)] <- regress(x[, 1:(j - 1), drop = FALSE], x[, j])
  d <- colMeans((x - x %*% t(a))^2)
  list(a = a, d = d, precision = t(diag(p) - a) %*% diag(1 / d) %*% (diag(p) - a))
}

least_squares <- function(predictors, response) coef(lm(response ~ predictors - 1))
saturated <- row_by_row(x, least_squares)
results$coefficients <- saturated$a
results$innovation_variances <- saturated$d
results$precision <- saturated$precision
print(round(saturated$a, 2))

#' ## Bartlett's decomposition
#'
#' Let W ~ W(ν, B) have Cholesky factor C, and let B have factor L. Then T = L⁻¹C has independent
#' entries: Tᵢᵢ² ~ χ²(ν − i + 1), and N(0, 1) below the diagonal. This is how Wishart matrices are
#' simulated. To test it fairly, we build each W from ν = 5 normal rows.

b <- matrix(c(2, 0.5, 0.5, 1), 2)
draws <- if (getOption("lab.full", FALSE)) 50000 else 5000
squares <- replicate(draws, {
  w <- crossprod(matrix(rnorm(10), 5) %*% chol(b))
  forwardsolve(t(chol(b)), t(chol(w)))[c(1, 2, 4)]^2
})
results$bartlett_mean_squares <- list(
  estimate = rowMeans(squares), se = apply(squares, 1, sd) / sqrt(draws)
)
print(rowMeans(squares))

#' ## Banding the regressions
#'
#' Keep only the k nearest predecessors, and the precision matrix has k bands. This is exactly the
#' maximum likelihood estimate under the graph that joins variables at most k apart, which ggm finds
#' by iteration. BIC, −2ℓ + (number of coefficients) log n, chooses k.

band_fit <- function(k) {
  graph <- 1 * (lag != 0 & abs(lag) <= k)
  dimnames(graph) <- dimnames(s)
  ggm::fitConGraph(graph, s, n, tol = 1e-12)$Shat
}
bandwidths <- 1:6
bic <- sapply(bandwidths, function(k) {
  sigma <- band_fit(k)
  n * (log(det(2 * pi * sigma)) + sum(diag(solve(sigma, s)))) + sum(lag %in% 1:k) * log(n)
})
results$bic <- bic
results$banded_covariance <- band_fit(which.min(bic))
plot(bandwidths, bic, type = "b", xlab = "bandwidth", ylab = "BIC")

#' ## A lasso for each regression
#'
#' When the relevant predecessors are not the nearest, let the lasso find them (Huang, Liu,
#' Pourahmadi and Liu 2006). The estimate is still positive definite. Notice the price of both
#' methods: shuffle the columns, and the estimate changes.

lasso <- function(predictors, response) {
  # glmnet wants two columns or more, and ignores one of zeros.
  fit <- glmnet::glmnet(
    cbind(predictors, 0), response,
    lambda = 0.25, standardize = FALSE, intercept = FALSE, thresh = 1e-20
  )
  head(as.numeric(fit$beta), -1)
}
shuffle <- sample(p)
sparse <- row_by_row(x, lasso)
results$lasso_coefficients <- sparse$a
results$lasso_precision <- sparse$precision
results$shuffled_lasso_precision <- row_by_row(x[, shuffle], lasso)$precision
print(round(sparse$a, 2))

inputs <- list(x = x, effects = effects, b = b, draws = draws, shuffle = shuffle)

#' ## Exercises
#'
#' 1. Show that |Σ| is the product of the entries of D, and also of the eigenvalues. Check both.
#' 2. Reverse the columns. Why does the banded estimate stay the same, when the lasso's does not?
#' 3. Keep only eight rows. S is now singular: for which k is the banded estimate not?
