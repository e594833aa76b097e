#' # Lab 11: The G-Wishart law and posteriors over graphs
#'
#' A Bayesian analysis of a Gaussian graphical model gives every edge a probability. It rests on
#' the G-Wishart law, whose draws and normalising constants are both hard to get. On small graphs
#' the exact answers are within reach, so this lab sets BDgraph's `rgwish`, `gnorm` and `bdgraph`
#' beside them.

library(BDgraph)
full <- getOption("lab.full", FALSE)
set.seed(11)
results <- list()

# The mean of each row over independent runs, and its standard error.
average <- function(runs) {
  runs <- rbind(runs)
  list(estimate = rowMeans(runs), se = apply(runs, 1, sd) / sqrt(ncol(runs)))
}

# The graph that joins the vertices in this order, and the last to the first.
cycle <- function(order) {
  graph <- matrix(0, length(order), length(order))
  graph[cbind(order, c(order[-1], order[1]))] <- 1
  graph + t(graph)
}

#' ## The conjugate prior
#'
#' On the positive definite precision matrices Ω that are zero off a graph G, the G-Wishart law
#' W(b, D) has the density
#'
#' > |Ω|^((b − 2)/2) · exp(−½ tr DΩ) / I(b, D), with b > 2.
#'
#' After n observations with mean zero and sample covariance S = X′X/n, the posterior is
#' W(b + n, D + nS). With one variable, we can check that by integrating prior times likelihood.

y <- rnorm(10, sd = 0.5)
joint <- Vectorize(function(omega) {
  sqrt(omega) * exp(-omega / 2) * prod(dnorm(y, sd = 1 / sqrt(omega)))
})
area <- function(f, from = 0) integrate(f, from, Inf, rel.tol = 1e-10, abs.tol = 0)$value
one_variable <- area(function(omega) omega * joint(omega)) / area(joint)
results$`posterior mean, one variable` <- one_variable

#' ## Drawing from it
#'
#' Multiplying Ω by a number keeps its zeros. It follows that, on every graph, tr DΩ is χ² with
#' pb + 2·(edges) degrees of freedom. On the four-cycle with b = 3 and D = I, the trace must have
#' mean 20 and variance 40.

omega <- rgwish(if (full) 100000 else 40000, adj = cycle(1:4), b = 3, D = diag(4))
traces <- colSums(omega * c(diag(4)), dims = 2)
results$`rgwish: mean and variance of the trace` <- average(rbind(traces, (traces - 20)^2))
print(c(mean = mean(traces), variance = var(traces)))

bins <- hist(pmin(traces, 60), breaks = 0:60, freq = FALSE, main = "rgwish", xlab = "trace")
curve(dchisq(x, 20), add = TRUE, col = "red")

#' The mean looks right at a glance, and the variance is about a sixth too large. `rgwish` adjusts
#' a draw from the full Wishart law until it has the right zeros, and what comes out is not
#' G-Wishart. The Python side draws by rejection, which is exact.
#'
#' ## Normalising constants: iris
#'
#' The evidence for a graph is (2π)^(−np/2) · I(b + n, D + nS) / I(b, D). On a complete graph, I is
#' the Wishart constant. A *decomposable* graph always has a vertex whose neighbours are all joined
#' to each other; removing it splits off a ratio of two Wishart constants, and so on to the end.
#'
#' The four-cycle is the smallest graph that is not decomposable. Wong, Moffa and Kuipers ("A new
#' way to evaluate G-Wishart normalising constants via Fourier analysis") add a chord uv, and force
#' its entry back to zero with one integral. If E has ones at uv and vu,
#'
#' > I(b, D) = (1/2π) ∫ I⁺(b, D + itE) dt, where I⁺ is the constant of the graph with the chord.

log_complete <- function(vertices, b, d) {
  k <- length(vertices)
  if (k == 0) return(0)
  df <- b + k - 1
  # Summing over the eigenvalues keeps a complex logarithm on the right branch.
  log_det <- sum(log(eigen(d[vertices, vertices], symmetric = FALSE, only.values = TRUE)$values))
  df / 2 * (k * log(2) - log_det) + k * (k - 1) / 4 * log(pi) + sum(lgamma((df + 1 - 1:k) / 2))
}

# For a decomposable graph or a four-cycle.
log_constant <- function(graph, b, d, left = seq_len(nrow(graph))) {
  if (length(left) == 0) return(0)
  for (v in left) {
    near <- left[graph[v, left] == 1]
    if (sum(graph[near, near]) == length(near) * (length(near) - 1)) {
      rest <- log_constant(graph, b, d, setdiff(left, v))
      return(log_complete(c(v, near), b, d) - log_complete(near, b, d) + rest)
    }
  }
  chords <- lapply(which(graph == 0 & upper.tri(graph)), function(at) {
    half <- replace(0 * graph, at, 1)
    half + t(half)
  })
  # The chord that adds the least to the constant leaves the least to cancel in the integral.
  with_chord <- sapply(chords, function(chord) log_constant(graph + chord, b, d))
  chord <- chords[[which.min(with_chord)]]
  ratio <- function(t) Re(exp(log_constant(graph + chord, b, d + 1i * t * chord) - min(with_chord)))
  min(with_chord) + log(area(Vectorize(ratio)) / pi)
}

#' Their Table 1 has the three four-cycles on the 50 *virginica* flowers, with b = 3 and D = I. It
#' uses the centred scatter matrix with n = 50, and includes the prior 2⁻⁶ of each graph. `gnorm`
#' estimates the same constants by importance sampling (Atay-Kayis and Massam 2005).

virginica <- 49 * cov(iris[iris$Species == "virginica", 1:4])
dimnames(virginica) <- rep(list(c("SL", "SW", "PL", "PW")), 2)
posterior_scale <- diag(4) + virginica
log_joint <- function(graph, above = log_constant(graph, 53, posterior_scale)) {
  above - log_constant(graph, 3, diag(4)) - 100 * log(2 * pi) - 6 * log(2)
}

cycles <- list(`SL-SW-PW-PL` = c(1, 2, 4, 3), `SL-PL-SW-PW` = c(1, 3, 2, 4), `SL-SW-PL-PW` = 1:4)
evidence <- sapply(cycles, function(order) log_joint(cycle(order)))
gnorm_runs <- sapply(cycles, function(order) {
  above <- replicate(40, c(gnorm(cycle(order), 53, posterior_scale, iter = 2000)))
  log_joint(cycle(order), above)
})
results$`iris: log evidence` <- evidence
for (name in names(cycles)) results[[paste("gnorm:", name)]] <- average(gnorm_runs[, name])
print(round(rbind(exact = evidence, gnorm = colMeans(gnorm_runs), sd = apply(gnorm_runs, 2, sd)), 4))

#' The third cycle leaves out the strongest edge, between the two lengths. Nearly all the
#' importance weights are then negligible, and the typical run falls well short.
#'
#' ## Larger graphs, noisier constants
#'
#' Even with no data to contradict the graph, each missing chord adds a random factor to the
#' weights. We repeat `gnorm`, at its default of 100 draws, on square lattices.

sides <- 2:6
lattice_runs <- sapply(sides, function(side) {
  lattice <- 1 * (as.matrix(dist(expand.grid(1:side, 1:side))) == 1)
  replicate(if (full) 1000 else 100, c(gnorm(lattice, b = 3, D = diag(side^2), iter = 100)))
})
# It is the constant that is estimated without bias, and not its logarithm.
pooled <- average(t(exp(lattice_runs)))
results$`gnorm: lattices` <- list(estimate = log(pooled$estimate), se = pooled$se / pooled$estimate)
lattice_variance <- apply(lattice_runs, 2, var)
plot(sides^2, lattice_variance, type = "b", log = "y", xlab = "p", ylab = "variance of gnorm")

#' ## All 64 graphs on iris
#'
#' With four variables we can list every graph, and add up the posterior probabilities of those
#' that hold each edge. `bdgraph` is meant to sample that same posterior, by a birth-death process.
#' It reports no Monte Carlo error, so we run it several times.

pairs <- upper.tri(virginica)
edges <- as.matrix(expand.grid(rep(list(0:1), 6)))
log_posterior <- apply(edges, 1, function(present) {
  half <- replace(matrix(0, 4, 4), pairs, present)
  log_joint(half + t(half))
})
enumerated <- colSums(edges * proportions(exp(log_posterior - max(log_posterior))))

# bdgraph neither centres nor scales its input, and takes a symmetric matrix for the scatter X′X.
edge_probabilities <- function(scatter, n) {
  average(replicate(if (full) 64 else 16, {
    capture.output(fit <- bdgraph(scatter, n = n, g.prior = 0.5, cores = 1, verbose = FALSE))
    fit$p_links[upper.tri(scatter)]
  }))
}

iris_bdgraph <- edge_probabilities(virginica, n = 50)
results$`iris: edge probabilities` <- enumerated
results$`bdgraph: iris` <- iris_bdgraph
print(round(rbind(exact = unname(enumerated), bdgraph = iris_bdgraph$estimate), 3))

#' ## The examination marks
#'
#' Mardia, Kent and Bibby (1979) give the marks of 88 students in five subjects. The classical
#' model is the *butterfly*: given algebra, mechanics and vectors are independent of analysis and
#' statistics. We standardise the marks, and give up one observation for the mean. The Python side
#' lists all 1,024 graphs, simulating the constants of those that are not decomposable, and a
#' cross-check referees it against `bdgraph`.

data(marks, package = "ggm")
scatter <- 88 * cor(marks)
butterfly <- matrix(0, 5, 5)
butterfly[1:3, 1:3] <- butterfly[3:5, 3:5] <- 1
diag(butterfly) <- 0

results$`marks: log evidence of the butterfly` <- log_constant(butterfly, 3 + 87, diag(5) + scatter) -
  log_constant(butterfly, 3, diag(5)) - 87 * 5 / 2 * log(2 * pi)
marks_bdgraph <- edge_probabilities(scatter, n = 87)
print(round(replace(0 * scatter, upper.tri(scatter), marks_bdgraph$estimate), 2))

inputs <- list(
  y = y, one_variable = one_variable, trace_counts = bins$counts, virginica = virginica,
  evidence = evidence, gnorm_runs = gnorm_runs, lattice_variance = lattice_variance,
  enumerated = enumerated, iris_bdgraph = iris_bdgraph, marks_correlation = cor(marks),
  marks_bdgraph = marks_bdgraph
)

#' ## What to notice
#'
#' - On the marks, `bdgraph` selects the right graph although its probabilities are a little off.
#'   On iris they are far off, and on the high side.
#' - The butterfly is the most probable graph, yet it is more likely wrong than right. Edge
#'   probabilities say more than one selected graph does.
#' - An importance sampler is at its worst on the graphs that the data reject.
#'
#' ## Exercises
#'
#' 1. Draw from `rgwish` on the empty graph with three vertices. The diagonal entries should be
#'    independent. Are they?
#' 2. Pass `algorithm = "rjmcmc"` to `bdgraph` on iris. How much of the error goes away?
#' 3. D = I means something else in millimetres. Multiply the iris scatter matrix by 100, and
#'    enumerate again. Which probabilities change, and why?
