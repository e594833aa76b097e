#' # Lab 6: Maximum likelihood, the Wishart law and conjugate posteriors
#'
#' With few variables and many rows, a covariance matrix can be inferred in closed form. This lab
#' builds that theory, checks its formulas by numerical integration, and then finds where it stops
#' being useful. Throughout, S is the sample covariance with divisor n, and |A| is a determinant.

full <- getOption("lab.full", FALSE)
set.seed(6)
results <- list()

#' ## Maximum likelihood
#'
#' For independent rows from N(μ, Σ), the identity ∑(xᵢ − μ)(xᵢ − μ)′ = nS + n(x̄ − μ)(x̄ − μ)′
#' pools the n densities into one expression:
#'
#' > ℓ(μ, Σ) = −(n/2) [p log 2π + log |Σ| + tr Σ⁻¹(S + (x̄ − μ)(x̄ − μ)′)].
#'
#' Its maximum is at (x̄, S). R's `cov` divides by n − 1, so ask `cov.wt` for the maximiser.

decaying <- function(p) 0.5^abs(outer(1:p, 1:p, "-"))
normal_rows <- function(n, sigma) matrix(rnorm(n * ncol(sigma)), n) %*% chol(sigma)
log_likelihood <- function(x, mu, sigma) {
  -sum(log(det(2 * pi * sigma)) + mahalanobis(x, mu, sigma)) / 2
}

n <- 10
p <- 3
sigma <- decaying(p)
x <- normal_rows(n, sigma)
colnames(x) <- c("a", "b", "c")
mle <- cov.wt(x, method = "ML")
print(mle$cov)

results$mle <- mle$cov
results$log_likelihood_at_truth <- log_likelihood(x, rep(0, p), sigma)
results$log_likelihood_at_mle <- log_likelihood(x, mle$center, mle$cov)

#' ## The Wishart and inverse Wishart laws
#'
#' The scatter matrix of ν rows from N(0, B) is Wishart, W(ν, B). It has mean νB, variances
#' ν(Bᵢⱼ² + BᵢᵢBⱼⱼ), and density
#'
#' > |W|^((ν − p − 1)/2) exp(−tr(B⁻¹W)/2) / [2^(νp/2) |B|^(ν/2) Γₚ(ν/2)].
#'
#' The inverse of a W(ν, A⁻¹) matrix is inverse Wishart, IW(ν, A), with mean A/(ν − p − 1). The
#' lecture follows Press and labels it by m = ν + p + 1, so that the density is
#'
#' > |A|^((m − p − 1)/2) |Σ|^(−m/2) exp(−tr(Σ⁻¹A)/2) / [2^((m − p − 1)p/2) Γₚ((m − p − 1)/2)],
#'
#' for m > 2p. MCMCpack and SciPy take ν. Mixing the two labels is the commonest slip in this topic.

df <- 5
b <- matrix(c(2, 0.5, 0.5, 1), 2)
points <- rWishart(20, df, b)
results$wishart_log_density <- log(apply(points, 3, MCMCpack::dwish, v = df, S = b))
results$inverse_wishart_log_density <- log(apply(points, 3, MCMCpack::diwish, v = df, S = b))

draws <- if (full) 200000 else 40000
entries <- matrix(rWishart(draws, df, b), draws, byrow = TRUE)[, c(1, 2, 4)]
average <- function(values) {
  list(estimate = colMeans(values), se = apply(values, 2, sd) / sqrt(nrow(values)))
}
results$wishart_mean <- average(entries)
results$wishart_variance <- average(scale(entries, scale = FALSE)^2)
print(results$wishart_mean)

hist(entries[, 1], 60, freq = FALSE, main = "A scaled chi-squared", xlab = "W11")
curve(dchisq(x / b[1, 1], df) / b[1, 1], add = TRUE)

#' ## The conjugate posterior
#'
#' Take Σ ~ IW(ν₀, B₀) and μ | Σ ~ N(μ₀, Σ/κ₀). The posterior has the same form, with νₙ = ν₀ + n,
#' κₙ = κ₀ + n, μₙ = (κ₀μ₀ + nx̄)/κₙ and
#'
#' > Bₙ = B₀ + nS + (nκ₀/κₙ)(x̄ − μ₀)(x̄ − μ₀)′.
#'
#' By Bayes's rule, prior × likelihood / posterior is the evidence, *whatever* (μ, Σ) it is
#' evaluated at. That tests the update: one wrong term, and the ratio varies.

prior <- list(df = 6, scale = 2 * diag(p), mean = rep(0, p), count = 2)
posterior <- with(prior, list(
  df = df + n,
  scale = scale + n * mle$cov + n * count / (count + n) * tcrossprod(mle$center - mean),
  mean = (count * mean + n * mle$center) / (count + n),
  count = count + n
))

log_density <- function(law, mu, sigma) {
  log(MCMCpack::diwish(sigma, law$df, law$scale)) + log_likelihood(mu, law$mean, sigma / law$count)
}
log_evidence <- function(mu, sigma) {
  log_density(prior, mu, sigma) + log_likelihood(x, mu, sigma) - log_density(posterior, mu, sigma)
}
results$log_evidence <- c(
  log_evidence(rep(0, p), sigma), log_evidence(mle$center, mle$cov), log_evidence(1:p, diag(1:p))
)
print(results$log_evidence)

# Each variance is inverse gamma.
variance_quantile <- function(q) diag(posterior$scale) / qchisq(1 - q, posterior$df - p + 1)
results$posterior_mean_of_mu <- posterior$mean
results$posterior_mean_of_sigma <- posterior$scale / (posterior$df - p - 1)
results$variance_intervals <- rbind(variance_quantile(0.025), variance_quantile(0.975))

#' ## Jeffreys's prior, and a known mean
#'
#' Under the improper prior |Σ|^(−(p + 1)/2), the posterior is IW(n − 1, nS), with mean
#' nS/(n − p − 2). With ten rows and three variables, that is twice the maximum likelihood estimate.
#'
#' If the mean is known to be zero, the prior IW(ν₀, B₀) gives IW(ν₀ + n, B₀ + X′X). Press's index
#' of that law is ν₀ + n + p + 1.

zero_mean_posterior <- function(x, df, scale) list(df = df + nrow(x), scale = scale + crossprod(x))
known <- zero_mean_posterior(x, prior$df, prior$scale)
results$jeffreys_mean <- n * mle$cov / (n - p - 2)
results$zero_mean_posterior_mean <- known$scale / (known$df - p - 1)
print(results$jeffreys_mean)

#' ## Concentration, and its limits
#'
#' How far is a posterior draw from the truth Σ₀? The posterior mean of ‖Σ − Σ₀‖² is the squared
#' error of the posterior mean plus the sum of the posterior variances. We divide it by ‖Σ₀‖², so
#' that the useless guess Σ = 0 scores 1, and use the prior IW(p + 2, I).
#'
#' Notice that the distance is about 2p/n divided by the mean squared eigenvalue. It vanishes when p
#' is fixed, and it does not when p keeps pace with n.

distance <- function(n, p) {
  truth <- decaying(p)
  law <- zero_mean_posterior(normal_rows(n, truth), p + 2, diag(p))
  k <- law$df - p
  variances <- with(law, (k + 1) * scale^2 + (k - 1) * tcrossprod(diag(scale))) /
    (k * (k - 1)^2 * (k - 3))
  (sum((law$scale / (k - 1) - truth)^2) + sum(variances)) / sum(truth^2)
}

replicates <- if (full) 500 else 30
sizes <- c(20, 40, 80, 160)
set.seed(60)
fixed <- sapply(sizes, function(n) mean(replicate(replicates, distance(n, 5))))
growing <- sapply(sizes, function(n) mean(replicate(replicates, distance(n, n / 2))))
by_p <- sapply(c(5, 10, 20, 40, 80), function(p) mean(replicate(replicates, distance(80, p))))
results$distance_with_p_fixed <- fixed
results$distance_with_p_half_n <- growing
results$distance_with_n_fixed <- by_p
print(cbind(n = sizes, fixed, growing))

matplot(sizes, cbind(fixed, growing), type = "b", log = "xy", xlab = "n", ylab = "distance")
legend("bottomleft", c("p = 5", "p = n / 2"), col = 1:2, lty = 1:2)

inputs <- list(x = x, b = b, points = points, draws = draws, replicates = replicates)

#' ## Exercises
#'
#' 1. Drop the last term of Bₙ. What happens to the three values of the evidence?
#' 2. For which n does Jeffreys's posterior exist at p = 3, and for which does it have a mean?
#' 3. Keep B₀ = 2I, and multiply the data by 100 or by 0.01. When does the prior matter?
