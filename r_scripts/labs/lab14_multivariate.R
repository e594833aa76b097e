#' # Lab 14: What a covariance matrix is for
#'
#' Principal components, canonical correlations, discriminant rules and tests of independence are
#' all functions of a covariance matrix. So they inherit its errors, and gain from a better
#' estimate.
#'
#' The main data are the marks of 88 students in five examinations (Mardia, Kent and Bibby 1979, in
#' the package ggm). R works from the rows. Python is given only their covariance S, with divisor n,
#' and needs nothing more.

full <- getOption("lab.full", FALSE)
set.seed(14)
results <- list()

data(marks, package = "ggm", envir = environment())
n <- nrow(marks)
s <- cov.wt(marks, method = "ML")$cov

# An axis has no sign of its own: make its largest entry positive.
signs <- function(axes) apply(axes, 2, function(v) sign(v[which.max(abs(v))]))
oriented <- function(axes) sweep(axes, 2, signs(axes), "*")

#' ## Principal components
#'
#' The unit vector v that maximises the variance v′Sv is the leading eigenvector of S, and so on
#' down. `prcomp` divides by n − 1. Notice that the first component is overall ability, and that the
#' second sets the closed-book papers (mechanics, vectors) against the open-book ones.

components <- prcomp(marks)
results$component_variances <- components$sdev^2 * (n - 1) / n
results$loadings <- oriented(components$rotation)
print(summary(components))
biplot(components)

#' ## Canonical correlation
#'
#' Which mix of closed-book marks is most correlated with a mix of open-book marks? The canonical
#' correlations ρₖ are the singular values of S₁₁^(−1/2) S₁₂ S₂₂^(−1/2). If the blocks are
#' independent, Wilks's statistic −(n − 1 − (p + 1)/2) ∑ log(1 − ρₖ²) is about χ²(p₁p₂).

canonical <- cancor(marks[1:2], marks[3:5])
# `cancor` gives its variates a sum of squares of 1. Rescale them to variance 1, and take each
# pair's sign from its standardised closed-book coefficients.
flip <- sqrt(n) * signs(canonical$xcoef * sqrt(diag(s))[1:2])
results$canonical_correlations <- canonical$cor
results$closed_book_coefficients <- sweep(canonical$xcoef, 2, flip, "*")
results$open_book_coefficients <- sweep(canonical$ycoef[, 1:2], 2, flip, "*")
results$wilks_statistic <- -(n - 1 - (5 + 1) / 2) * sum(log(1 - canonical$cor^2))
print(canonical$cor)

#' ## Tests of independence
#'
#' A correlation r, given q other variables, is tested by r√((n − 2 − q)/(1 − r²)) ~ t(n − 2 − q).
#' Bartlett tests all pairs at once by −(n − 1 − (2p + 5)/6) log det R, with R the correlation
#' matrix. A graph is tested by its deviance, n log(det Σ̂ / det S), with one degree of freedom for
#' each missing edge.
#'
#' Notice that every pair of marks is correlated, and yet that algebra explains all the dependence
#' between the closed-book papers and the other two: the "butterfly" graph fits.

pairs <- which(upper.tri(s), arr.ind = TRUE)
results$correlation_t <- apply(pairs, 1, function(k) {
  cor.test(marks[, k[1]], marks[, k[2]])$statistic
})
results$partial_correlation_p_value <- apply(pairs, 1, function(k) {
  ggm::pcor.test(ggm::pcor(c(k, setdiff(1:5, k)), s), q = 3, n = n)$pvalue
})
results$bartlett_statistic <- psych::cortest.bartlett(cov2cor(s), n)$chisq

butterfly <- ggm::UG(~ mechanics * vectors * algebra + algebra * analysis * statistics)
graph_fit <- ggm::fitConGraph(butterfly, s, n, tol = 1e-12)
results$butterfly_deviance <- c(graph_fit$dev, graph_fit$df)
print(results$butterfly_deviance)

#' ## Do the tests keep their level?
#'
#' The χ² laws are limits for fixed p. Test 30 rows of ten independent variables at 5%, many times.
#' Notice how much Bartlett's small correction to the factor n matters.

null_replicates <- if (full) 5000 else 500
null <- replicate(null_replicates, {
  r <- cor(matrix(rnorm(300), 30))
  c(deviance = -30 * log(det(r)), corrected = psych::cortest.bartlett(r, 30)$chisq)
})
results$null_statistics <- null
print(rowMeans(null > qchisq(0.95, 45)))

#' ## Discriminant analysis
#'
#' Assign x to the class k that maximises log πₖ − ½ log det Σₖ − ½ (x − μₖ)′Σₖ⁻¹(x − μₖ). The
#' linear rule pools one Σ for all classes, and the quadratic rule gives each its own. We simulate
#' 40 flowers of each species from normal laws fitted to Anderson's iris data (Fisher 1936).

flowers <- do.call(rbind, lapply(split(iris[1:4], iris$Species), function(real) {
  sweep(matrix(rnorm(160), 40) %*% chol(cov(real)), 2, colMeans(real), "+")
}))
species <- rep(levels(iris$Species), each = 40)
linear <- MASS::lda(flowers, species)
results$linear_posterior <- predict(linear)$posterior
results$fisher_directions <- oriented(linear$scaling)
results$quadratic_posterior <- predict(MASS::qda(flowers, species))$posterior
print(table(species, predicted = predict(linear)$class))
plot(predict(linear)$x, col = factor(species))

#' ## A better covariance gives a better rule
#'
#' Take two classes of 30 rows, whose means differ in five variables, and add variables that carry
#' no signal. A linear rule's true error rate is a normal probability, so no test set is needed.
#' Notice that the rule from S approaches coin tossing as p nears n, while its training error falls
#' to zero. Ledoit and Wolf's estimate (lab 9) holds up far better.

shrunk <- function(residuals) {
  s <- crossprod(residuals) / nrow(residuals)
  away <- s - mean(diag(s)) * diag(ncol(s))
  s - min(1, (mean(rowSums(residuals^2)^2) - sum(s^2)) / nrow(residuals) / sum(away^2)) * away
}

group <- rep(0:1, each = 30)
error_rates <- function(p) {
  shift <- c(rep(1, 5), rep(0, p - 5))
  sigma <- 0.3^abs(outer(1:p, 1:p, "-"))
  x <- matrix(rnorm(60 * p), 60) %*% chol(sigma) + outer(group, shift)
  means <- rowsum(x, group) / 30
  residuals <- x - means[group + 1, ]
  sapply(list(S = crossprod(residuals) / 60, shrunk = shrunk(residuals)), function(estimate) {
    w <- solve(estimate, means[2, ] - means[1, ])
    cut <- sum(w * colMeans(means))
    mean(pnorm(c(-cut, cut - sum(w * shift)) / sqrt(sum(w * sigma %*% w))))
  })
}

set.seed(140)
rule_replicates <- if (full) 500 else 30
dimensions <- c(5, 15, 30, 45, 55)
results$error_rates <- t(sapply(dimensions, function(p) {
  rowMeans(replicate(rule_replicates, error_rates(p)))
}))
print(cbind(p = dimensions, results$error_rates))

inputs <- list(
  s = s, n = n, flowers = flowers, species = species, dimensions = dimensions,
  null_replicates = null_replicates, rule_replicates = rule_replicates
)

#' ## Exercises
#'
#' 1. Mark mechanics out of 1,000. Which results in the first three sections change?
#' 2. Remove the edge between mechanics and vectors from the butterfly. Does the graph still fit?
#' 3. Why would a t test on the partial correlations of a shrunk covariance not keep its level?
