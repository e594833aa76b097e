#' # Lab 13: The shrinkage inverse Wishart prior
#'
#' The eigenvalues of a sample covariance matrix are more spread out than the true ones. The
#' inverse Wishart and Jeffreys priors do not help, because they too push eigenvalues apart.
#' Berger, Sun and Song (2020, *Annals of Statistics* 48) remove that push. This lab samples their
#' posterior, and recomputes the 42 risks that their Table 5 gives for p = 5.

full <- getOption("lab.full", FALSE)
set.seed(13)
results <- list()

#' ## A prior that does not repel eigenvalues
#'
#' With l₁, …, lₚ the eigenvalues of Σ, the family is
#'
#' > π(Σ) ∝ |Σ|⁻ᵃ · exp(−½ tr HΣ⁻¹) / ∏ |lᵢ − lⱼ|ᵇ, with 0 ≤ b ≤ 1 and the product over i < j.
#'
#' This is a density in the *entries* of Σ. Changing to eigenvalues and eigenvectors brings the
#' Jacobian ∏ |lᵢ − lⱼ|, so the eigenvalues repel each other with the power 1 − b. At b = 0 we have
#' the inverse Wishart with 2a − p − 1 degrees of freedom. At b = 1 the repulsion is gone: if
#' H = cI, the eigenvalues are independent inverse gammas with shape a − 1 and scale c/2.
#'
#' Take p = 2, a = 4 and H = 4I. To reach b = ½ without any Jacobian, we weight inverse Wishart
#' matrices by their gap to the power −½.

draws <- 200000
w <- rWishart(draws, df = 5, Sigma = diag(2) / 4)
determinants <- w[1, 1, ] * w[2, 2, ] - w[1, 2, ]^2
# The mean eigenvalue of each inverse, and the gap between its two eigenvalues.
centre <- (w[1, 1, ] + w[2, 2, ]) / (2 * determinants)
gap <- 2 * sqrt(centre^2 - 1 / determinants)

weight <- gap^-0.5 / sum(gap^-0.5)
estimate <- sum(weight * centre)
weighted <- list(estimate = estimate, se = sqrt(sum(weight^2 * (centre - estimate)^2)))
results$`mean eigenvalue at b = 1/2` <- weighted
print(unlist(weighted))

#' ## The posterior mean
#'
#' After n observations with mean zero and scatter matrix W = X′X, the posterior is in the same
#' family, with r = a + n/2 in place of a and H + W in place of H. At b = 0 its mean is
#' (H + W) / (2r − 2p − 2). At b = 1, write Σ = Γ diag(l) Γ′ and M = Γ′(H + W)Γ, and alternate:
#'
#' 1. Draw each lᵢ from the inverse gamma law with shape r − 1 and scale Mᵢᵢ/2.
#' 2. Rotate each pair of columns of Γ by an angle θ. The law of 2θ is von Mises, with density
#'    ∝ exp(x cos 2θ + y sin 2θ), where (x, y) = ½ (1/lⱼ − 1/lᵢ) · ((Mᵢᵢ − Mⱼⱼ)/2, Mᵢⱼ).
#'
#' By symmetry the posterior mean has the eigenvectors of H + W, so we work in that basis and only
#' need its eigenvalues. R is quick on long vectors: every row below is a chain of its own.

# Each row of `h` holds the eigenvalues of one H + W. Returns those of the posterior means.
shrunk_eigenvalues <- function(h, r, sweeps, burn_in = 10) {
  chains <- nrow(h)
  p <- ncol(h)
  columns <- lapply(1:p, function(i) 1 * (col(h) == i))
  m <- function(i, j) rowSums(h * columns[[i]] * columns[[j]])
  total <- 0
  for (sweep in 1:(burn_in + sweeps)) {
    inverse_l <- lapply(1:p, function(i) rgamma(chains, r - 1, m(i, i) / 2))
    for (j in 2:p) for (i in 1:(j - 1)) {
      pull <- (inverse_l[[j]] - inverse_l[[i]]) / 2
      x <- pull * (m(i, i) - m(j, j)) / 2
      y <- pull * m(i, j)
      # A slice step from θ = 0: the angles above a random height form one arc around the mode.
      arc <- acos(pmax((x - rexp(chains)) / sqrt(x^2 + y^2), -1))
      theta <- (atan2(y, x) + runif(chains, -arc, arc)) / 2
      columns[c(i, j)] <- list(
        columns[[i]] * cos(theta) + columns[[j]] * sin(theta),
        columns[[j]] * cos(theta) - columns[[i]] * sin(theta)
      )
    }
    # Averaging the conditional mean of each eigenvalue is less noisy than averaging its draws.
    if (sweep > burn_in) for (i in 1:p) total <- total + columns[[i]]^2 * m(i, i) / (2 * r - 4)
  }
  total / sweeps
}

#' The paper compares seven priors, each with H = cI. The first two are proper; the other five are
#' objective priors, with H = 0.

p <- 5
priors <- data.frame(
  row.names = c("IW", "SIW", "reference", "modified-reference", "uniform", "jeffreys", "constant"),
  a = c(8.3228, 3.5, 1, 1 - 1 / (2 * p), 0, (p + 1) / 2, 0),
  b = c(0, 1, 1, 1, 1, 0, 0),
  c = c(4.6457, 3, 0, 0, 0, 0, 0)
)

# Each row of `spectra` holds the eigenvalues of one scatter matrix W.
posterior_eigenvalues <- function(spectra, n, prior, sweeps) {
  h <- spectra + prior$c
  r <- prior$a + n / 2
  if (prior$b == 0) h / (2 * r - 2 * p - 2) else shrunk_eigenvalues(h, r, sweeps)
}

# One sample of 13 rows from Σ = I. Independent chains on it give the Monte Carlo error.
x <- matrix(rnorm(13 * p), 13)
spectrum <- eigen(crossprod(x))$values
chains <- 400
for (name in rownames(priors)) {
  found <- posterior_eigenvalues(matrix(spectrum, chains, p, byrow = TRUE), 13, priors[name, ], 100)
  results[[paste("eigenvalues,", name)]] <- if (priors[name, "b"] == 0) found[1, ] else
    list(estimate = colMeans(found), se = apply(found, 2, sd) / sqrt(chains))
}
print(round(rbind(sample = spectrum / 13, SIW = results$`eigenvalues, SIW`$estimate), 3))

#' Notice that at b = 0 the mean only shifts and rescales the sample eigenvalues. At b = 1 they are
#' pulled together, even by priors that name no target to shrink towards.
#'
#' ## The published table
#'
#' The loss of an estimate E is tr(ΣE⁻¹) − log|ΣE⁻¹| − p, for which the posterior mean is the Bayes
#' rule. The risk is its average over samples, from Σ = I and from Σ = diag(33, 25, 17, 9, 1).
#' The paper uses 3,000 samples for each cell.

replicates <- if (full) 3000 else 300
truths <- list(identity = rep(1, p), spread = c(33, 25, 17, 9, 1))
cells <- expand.grid(n = c(13, 25, 50), truth = names(truths))
risk <- error <- matrix(0, nrow(cells), nrow(priors),
  dimnames = list(paste(cells$truth, cells$n), rownames(priors)))

for (cell in seq_len(nrow(cells))) {
  n <- cells$n[cell]
  truth <- truths[[cells$truth[cell]]]
  scatters <- apply(rWishart(replicates, n, diag(truth)), 3, eigen, symmetric = TRUE)
  spectra <- t(sapply(scatters, function(s) s$values))
  # The true variance along each sample eigenvector.
  along <- t(sapply(scatters, function(s) colSums(truth * s$vectors^2)))
  for (name in rownames(priors)) {
    d <- posterior_eigenvalues(spectra, n, priors[name, ], sweeps = if (full) 200 else 50)
    loss <- rowSums(along / d + log(d)) - sum(log(truth)) - p
    risk[cell, name] <- mean(loss)
    error[cell, name] <- sd(loss) / sqrt(replicates)
  }
}
for (name in rownames(priors)) {
  results[[paste("risks,", name)]] <- list(estimate = risk[, name], se = error[, name])
}
print(round(risk, 2))
dotchart(t(log10(risk)), xlab = "log10 of the risk", cex = 0.6)

inputs <- list(x = x, weighted = weighted)

#' Under the Jeffreys and constant priors the estimate is W/k, with k = n − p − 1 and n − 2p − 2.
#' Its risk does not depend on Σ, and is known exactly, so it referees both programs. With ψ the
#' digamma function and i running from 0 to p − 1, it is
#'
#' > kp/(n − p − 1) − p log(k/2) + ∑ ψ((n − i)/2) − p.
#'
#' ## What to notice
#'
#' - SIW beats IW in every row, even where the true eigenvalues are far apart.
#' - Both proper priors are centred on I, and pay for it when Σ is far from I. There the reference
#'   priors, which have no scale, do best.
#' - The reference prior beats Jeffreys's in every row. The differences fade as n grows.
#'
#' ## Exercises
#'
#' 1. Show that IW and SIW above both have the prior mean I.
#' 2. Which k minimises the exact risk of W/k? Compare that risk with the reference prior's.
#' 3. Multiply the first variable by 100. Which of the seven estimates change by more than their
#'    units, and why?
