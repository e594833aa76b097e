#' # Lab 12: Priors for sparse covariance matrices
#'
#' A prior for a sparse matrix has to put zeros, or nearly zeros, off the diagonal, and still keep
#' the matrix positive definite. This lab tries four ways to do both. All are written here in base
#' R, from their definitions. The data have mean zero throughout, and W = X′X is their scatter.

set.seed(12)
results <- list()

# The mean of each column and its standard error. Batches allow for a chain's autocorrelation.
average <- function(draws, batches = 50) {
  size <- nrow(draws) / batches
  means <- rowsum(draws, rep(seq_len(batches), each = size)) / size
  list(estimate = colMeans(means), se = apply(means, 2, sd) / sqrt(batches))
}

#' ## Spike-and-slab, and what truncation does
#'
#' Wang (2015, *Bayesian Analysis* 10) gives each pair an indicator zᵢⱼ, which is 1 with
#' probability π. The entry is N(0, s₁²) if zᵢⱼ = 1, the slab, and N(0, s₀²) otherwise, the spike.
#' Diagonal entries are exponential with rate ½. Then the *joint* law is truncated to positive
#' definite matrices. The matrix may be the covariance Σ or the precision Ω.
#'
#' At p = 3 we can draw from this prior by throwing away what is not positive definite. A row below
#' is one matrix, with its entries in the order 11, 22, 33, 12, 13, 23.

adjugate <- function(m) {
  cbind(
    m[, 2] * m[, 3] - m[, 6]^2, m[, 1] * m[, 3] - m[, 5]^2, m[, 1] * m[, 2] - m[, 4]^2,
    m[, 5] * m[, 6] - m[, 3] * m[, 4], m[, 4] * m[, 6] - m[, 2] * m[, 5],
    m[, 4] * m[, 5] - m[, 1] * m[, 6]
  )
}

# `spread` holds the prior standard deviations of the three off-diagonal entries.
truncated <- function(spread) {
  m <- cbind(matrix(rexp(length(spread), 1 / 2), ncol = 3), spread * rnorm(length(spread)))
  cofactors <- adjugate(m)
  size <- rowSums((m * cofactors)[, c(1, 4, 5)])
  kept <- cofactors[, 3] > 0 & size > 0
  list(m = m[kept, ], inverse = (cofactors / size)[kept, ], size = size[kept], kept = kept)
}

draws <- 300000
spike_and_slab <- function(spike) {
  z <- matrix(runif(3 * draws) < 0.5, ncol = 3)
  prior <- truncated(spike + z * (1 - spike))
  c(prior, list(z = z[prior$kept, ]))
}

wang <- spike_and_slab(spike = 0.3)
share <- rowMeans(wang$z)
inclusion <- list(estimate = mean(share), se = sd(share) / sqrt(length(share)))
results$`prior inclusion probability` <- inclusion
print(unlist(inclusion))

#' Notice that π = ½ went in, and less came out: matrices with large entries are the ones that get
#' thrown away.
#'
#' ## A posterior without a Markov chain
#'
#' With three variables and ten rows, weighting the prior draws by the likelihood gives the
#' posterior. That makes an independent check on the Gibbs samplers that larger problems need. We
#' try Wang's prior on Σ and on Ω, a point mass in place of his spike, and the beta mixture of Lee,
#' Jo and Lee (2022, *Journal of Multivariate Analysis* 192). That one has no indicators:
#'
#' > σᵢⱼ ~ N(0, τ²ρᵢⱼ/(1 − ρᵢⱼ)), with ρᵢⱼ ~ Beta(½, ½), which is the horseshoe.

correlation <- rbind(c(1, 0.7, 0), c(0.7, 1, 0.3), c(0, 0.3, 1))
small <- MASS::mvrnorm(10, rep(0, 3), correlation, empirical = TRUE)
w <- crossprod(small)
# Multiplying a row of entries by this gives the trace of that matrix times W.
trace_with_w <- c(diag(w), 2 * w[upper.tri(w)])

posterior_mean <- function(prior, values, of = "covariance") {
  log_likelihood <- switch(of,
    covariance = -nrow(small) * log(prior$size) - prior$inverse %*% trace_with_w,
    precision = nrow(small) * log(prior$size) - prior$m %*% trace_with_w
  ) / 2
  weight <- proportions(exp(drop(log_likelihood) - max(log_likelihood)))
  estimate <- colSums(weight * values)
  list(estimate = estimate, se = sqrt(colSums(weight^2 * sweep(values, 2, estimate)^2)))
}

point_mass <- spike_and_slab(spike = 0)
rho <- matrix(rbeta(3 * draws, 0.5, 0.5), ncol = 3)
horseshoe <- truncated(0.3 * sqrt(rho / (1 - rho)))

weighted <- list(
  `normal spike: mean` = posterior_mean(wang, wang$m),
  `normal spike: edges` = posterior_mean(wang, wang$z),
  `point mass: mean` = posterior_mean(point_mass, point_mass$m),
  `point mass: edges` = posterior_mean(point_mass, point_mass$z),
  `normal spike on the precision: mean` = posterior_mean(wang, wang$m, "precision"),
  `normal spike on the precision: edges` = posterior_mean(wang, wang$z, "precision"),
  `beta mixture: mean` = posterior_mean(horseshoe, horseshoe$m)
)
results <- c(results, weighted)
print(round(t(sapply(weighted[c(2, 4, 6)], function(found) found$estimate)), 3))

#' ## Known zeros: the G-inverse-Wishart
#'
#' In a *covariance graph*, a missing edge means σᵢⱼ = 0. Silva and Ghahramani (2009, *Journal of
#' Machine Learning Research* 10) put on the positive definite matrices with those zeros the prior
#'
#' > π(Σ) ∝ |Σ|^(−(δ + 2p)/2) · exp(−½ tr UΣ⁻¹), with δ > 0.
#'
#' On the complete graph it is the inverse Wishart with δ + p − 1 degrees of freedom. The posterior
#' has δ + n and U + W. A Gibbs sampler redraws one column at a time. With u the column's
#' off-diagonal part and K the inverse of the rest of Σ, the residual variance σⱼⱼ − u′Ku is inverse
#' gamma, and the free entries of u are normal. A positive residual variance keeps Σ positive
#' definite. On every graph, tr(UΣ⁻¹) is χ² with p(δ + 2p − 2) − 2·(edges) degrees of freedom.

p <- 6
n <- 60
lag <- abs(outer(1:p, 1:p, "-"))
graph <- lag == 1
truth <- diag(p) + 0.4 * graph
x <- MASS::mvrnorm(n, rep(0, p), truth)
upper <- upper.tri(truth, diag = TRUE)

sweep_columns <- function(sigma, delta, scale) {
  for (j in 1:p) {
    k <- chol2inv(chol(sigma[-j, -j]))
    b <- k %*% scale[-j, -j] %*% k
    h <- k %*% scale[-j, j]
    u <- sigma[-j, j]
    residual <- 1 / rgamma(1, delta / 2 + p - 1, (sum(u * (b %*% u - 2 * h)) + scale[j, j]) / 2)
    free <- graph[-j, j]
    root <- chol(b[free, free] / residual)
    centre <- backsolve(root, h[free] / residual, transpose = TRUE)
    u[free] <- backsolve(root, centre + rnorm(sum(free)))
    sigma[-j, j] <- sigma[j, -j] <- u
    sigma[j, j] <- residual + sum(u * (k %*% u))
  }
  sigma
}

delta <- 3
prior_scale <- 10 * diag(p)
scale <- prior_scale + crossprod(x)
sigma <- diag(p)
burn_in <- 100
chain <- t(replicate(burn_in + 2000, {
  sigma <<- sweep_columns(sigma, delta + n, scale)
  c(sum(scale * solve(sigma)), sigma[upper])
}))[-(1:burn_in), ]

results$`G-inverse-Wishart: mean` <- average(chain[, -1])
results$`G-inverse-Wishart: trace` <- average(chain[, 1, drop = FALSE])
plot(chain[, 1], type = "l", xlab = "sweep", ylab = "trace statistic")
abline(h = p * (delta + n + 2 * p - 2) - sum(graph), col = "red")

#' ## Post-processed posteriors
#'
#' The cheapest way is to ignore the structure until the end (Lee, Lee and Lee 2023, *Bayesian
#' Analysis* 18). Draw Σ from the conjugate posterior IW(ν + n, I + W), band or threshold each draw,
#' and add the least multiple of I that lifts its eigenvalues to ε. The draws are independent.

post_processed <- function(kept, df = p + 1, floor = 1e-4) {
  precisions <- rWishart(4000, df + n, solve(diag(p) + crossprod(x)))
  t(apply(precisions, 3, function(omega) {
    sigma <- chol2inv(chol(omega))
    sigma <- sigma * (kept(sigma) | lag == 0)
    smallest <- min(eigen(sigma, symmetric = TRUE, only.values = TRUE)$values)
    (sigma + diag(max(floor - smallest, 0), p))[upper]
  }))
}

banded <- post_processed(function(sigma) lag <= 1)
thresholded <- post_processed(function(sigma) abs(sigma) > 0.25)
results$`banded: mean` <- average(banded)
results$`thresholded: mean` <- average(thresholded)
print(round(apply(banded[, lag[upper] == 1], 2, quantile, c(0.025, 0.5, 0.975)), 2))

inputs <- list(small = small, x = x, truth = truth, inclusion = inclusion)

#' ## Which is best?
#'
#' The Python side repeats the last experiment on many samples, with twelve variables. The first
#' three estimators after the sample covariance have to find the zeros; the last two are told them.
#'
#' ## What to notice
#'
#' - Every one of these priors beats the sample covariance, and knowing the zeros is worth more than
#'   the choice between priors.
#' - Post-processing is not Bayes's rule, so nothing promises that its intervals cover. That has to
#'   be measured.
#'
#' ## Exercises
#'
#' 1. Which π gives an actual prior inclusion probability of ½ in the first section?
#' 2. Raise the ten rows of the second section to 100, and print 1 / ∑ weight², the effective number
#'    of prior draws. Why do larger problems need a Markov chain?
#' 3. Raise the threshold to 0.5. What happens to the intervals of the covariances that are 0.4?
