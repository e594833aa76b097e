#' # Lab 1: Simulating networks
#'
#' A method that estimates a graph can be scored only where the graph is known. This lab builds
#' normal laws on random DAGs and on hub, scale-free and band networks, and checks that each has
#' the graph it is meant to have. Throughout, Σ is the covariance and Ω = Σ⁻¹ the precision. Two
#' variables are joined when ωᵢⱼ ≠ 0: when they are dependent given all the others.

library(huge)
full <- getOption("lab.full", FALSE)
set.seed(1)
inputs <- results <- list()

# The mean of each row over replicates, with its Monte Carlo error.
averaged <- function(draws) {
  list(estimate = rowMeans(draws), se = apply(draws, 1, sd) / sqrt(ncol(draws)))
}

#' ## A random DAG
#'
#' Let X = AX + ε, with ε standard normal and A strictly lower triangular. The entry aᵢⱼ is the
#' effect of parent j on child i, so **rows are children and columns are parents**. Then
#'
#' > X = (I − A)⁻¹ε, and Ω = (I − A)′(I − A).
#'
#' Each possible arrow is present with probability q, and has a random sign and a size between 0.3
#' and 0.8. Only the first `parents` nodes may have children.

random_dag <- function(p, q, parents = p) {
  A <- matrix(0, p, p)
  arrow <- lower.tri(A) & col(A) <= parents & runif(p^2) < q
  A[arrow] <- sample(c(-1, 1), sum(arrow), replace = TRUE) * runif(sum(arrow), 0.3, 0.8)
  A
}

p <- 20
n <- 200
A <- random_dag(p, 0.1)
mixing <- solve(diag(p) - A)
set.seed(1)
x <- matrix(rnorm(n * p), n) %*% t(mixing)

inputs$effects <- A
results$`DAG: precision` <- crossprod(diag(p) - A)
results$`DAG: sample covariance` <- cov(x) * (n - 1) / n

#' ## The moral graph
#'
#' Off the diagonal, ωᵢⱼ = −aᵢⱼ − aⱼᵢ + Σₖ aₖᵢaₖⱼ. The sum joins any two parents of one child, even
#' if no arrow does. So the graph to recover is the *moral graph*: marry the parents, then drop the
#' directions. In the collider 1 → 3 ← 2, the parents are independent, but not given their child.

moral_graph <- function(A) {
  arrows <- A != 0
  graph <- arrows | t(arrows) | crossprod(arrows) > 0
  diag(graph) <- FALSE
  graph
}

results$`DAG: moral graph` <- moral_graph(A)
cat(sum(A != 0), "arrows give", sum(moral_graph(A)) / 2, "edges\n")

#' Scoring an estimate against the arrows alone would count every marriage that it rightly finds as
#' a false edge.
#'
#' ## Hubs in a DAG
#'
#' To make hubs, let only the first quarter of the nodes be parents. They are the leading *columns*
#' of A. The leading rows of a lower triangular matrix are almost empty, and make no hubs at all.
#'
#' Random generators are compared by their averages, which here are known exactly. Nodes j < i with
#' j a possible parent stay apart with probability (1 − q)(1 − q²)ᶜ, where c counts the children
#' that they could share. Since signs are random, E σᵢᵢ = 1 + q E(a²) Σⱼ E σⱼⱼ, over i's possible
#' parents.

describe <- function(A) {
  variances <- rowSums(solve(diag(p) - A)^2)
  c(degree = rowSums(moral_graph(A)), variance = variances)
}

replicates <- if (full) 5000 else 500
for (kind in c("random DAG", "hub DAG")) {
  hubs <- kind == "hub DAG"
  draws <- replicate(replicates, describe(if (hubs) random_dag(p, 0.25, 5) else random_dag(p, 0.1)))
  results[[paste0(kind, ": mean degrees")]] <- averaged(draws[1:p, ])
  results[[paste0(kind, ": mean variances")]] <- averaged(draws[p + 1:p, ])
  cat(kind, "mean degrees:", round(rowMeans(draws[1:p, ]), 1), "\n")
}

#' ## Band, hub and scale-free networks
#'
#' These start from an undirected adjacency matrix E. The matrix vE has the right zeros but is not
#' positive definite, so its diagonal is raised:
#'
#' > Ω = vE + (|λ| + u)I, where λ is the smallest eigenvalue of vE.
#'
#' The variables are then rescaled to unit variance. `huge.generator` has v = 0.3 and u = 0.2.

networks <- list(
  band = huge.generator(n, p, graph = "band", g = 2, verbose = FALSE),
  hub = huge.generator(n, p, graph = "hub", g = 2, verbose = FALSE),
  `scale-free` = huge.generator(n, p, graph = "scale-free", verbose = FALSE)
)
inputs$scale_free <- as.matrix(networks$`scale-free`$theta)

par(mfrow = c(1, 3))
for (kind in names(networks)) {
  made <- networks[[kind]]
  results[[paste0(kind, ": graph")]] <- as.matrix(made$theta)
  results[[paste0(kind, ": covariance")]] <- made$sigma
  results[[paste0(kind, ": precision")]] <- made$omega
  image(1:p, 1:p, as.matrix(made$theta), col = 0:1, ylim = c(p, 1), xlab = "", ylab = "", main = kind)
}

#' Ω is sparse and Σ is not: a correlation runs along every path. Notice also that every edge has
#' the partial correlation −v/(|λ| + u). A large hub makes |λ| large, and so weakens all the edges.
#'
#' ## Degrees of a scale-free network
#'
#' Each new node joins one old node, chosen with probability proportional to its degree. The share
#' of nodes of degree d tends to 4/[d(d + 1)(d + 2)], so that P(degree ≥ d) = 2/[d(d + 1)]. That is
#' a **power law**. An exponential tail, P(degree ≥ d) = 2¹⁻ᵈ, is what arises when the old node is
#' chosen uniformly.

attachment_degrees <- function(size) {
  degree <- c(1, 1, rep(0, size - 2))
  for (new in 3:size) {
    old <- sample(size, 1, prob = degree)
    degree[c(old, new)] <- degree[c(old, new)] + 1
  }
  degree
}

d <- 2:15
tails <- replicate(if (full) 1000 else 100, colMeans(outer(attachment_degrees(150), d, ">=")))
results$`share of nodes with degree at least d` <- averaged(tails)

par(mfrow = c(1, 1))
plot(d, rowMeans(tails), log = "xy", ylab = "share with degree at least d")
lines(d, 2 / (d * (d + 1)))
lines(d, 2^(1 - d), lty = 2)
legend("bottomleft", c("power law", "exponential"), lty = 1:2)

#' ## Do the samples follow the law?
#'
#' If they do, nS is Wishart with n − 1 degrees of freedom, and in Frobenius norm
#'
#' > E‖S − Σ‖² = [(n − 1)(tr Σ)² + n‖Σ‖²]/n².

sizes <- c(25, 100, 400)
for (kind in names(networks)) {
  sigma <- networks[[kind]]$sigma
  errors <- replicate(if (full) 1000 else 100, sapply(sizes, function(n) {
    x <- matrix(rnorm(n * p), n) %*% chol(sigma)
    sum((cov(x) * (n - 1) / n - sigma)^2)
  }))
  results[[paste0(kind, ": squared error of S")]] <- averaged(errors)
  cat(kind, "squared error of S:", signif(rowMeans(errors), 3), "\n")
}

#' ## Exercises
#'
#' 1. Add the arrow 1 → 2 to the collider, and choose its effect so that ω₁₂ = 0. Why does this
#'    almost never happen with random effects?
#' 2. A star with k leaves has smallest eigenvalue −√k. Find the partial correlation of its edges,
#'    and guess how the sample size needed to detect them grows with k.
#' 3. Remove `prob = degree` from `attachment_degrees`, choosing uniformly among the old nodes.
#'    Which line do the degrees follow now?
