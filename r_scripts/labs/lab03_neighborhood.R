#' # Lab 3: Neighbourhood selection
#'
#' In a normal law with precision Ω, the regression of Xⱼ on all the other variables has the
#' coefficients −ωⱼₖ/ωⱼⱼ. They are zero exactly where the graph has no edge. Meinshausen and
#' Bühlmann (2006) therefore estimate the graph by p separate lassos. This lab fits them, compares
#' five ways to choose the penalty, and measures what the method saves as p grows.

library(glasso)
library(glmnet)
library(huge)
full <- getOption("lab.full", FALSE)
set.seed(3)
results <- list()

#' ## One lasso for each node
#'
#' With standardised columns, minimise for each j
#'
#' > ‖xⱼ − X₋ⱼb‖²/2n + λ Σ|bₖ|,
#'
#' where X₋ⱼ holds every column but the j-th. Node j may choose k while k does not choose j. The
#' OR rule joins them if either does, and the AND rule if both do.

p <- 25
n <- 200
made <- huge.generator(n, p, graph = "scale-free", verbose = FALSE)
x <- matrix(rnorm(n * p), n) %*% chol(made$sigma)
inputs <- list(x = x, graph = as.matrix(made$theta))

# Centred and scaled as the rows of `by` are, with divisor n.
standardized <- function(x, by = x) {
  scale(x, colMeans(by), sqrt(colMeans(scale(by, scale = FALSE)^2)))
}
z <- standardized(x)

B <- matrix(0, p, p) # row j holds the regression of node j
for (j in 1:p) {
  B[j, -j] <- as.numeric(glmnet(z[, -j], z[, j], lambda = 0.15, thresh = 1e-24)$beta)
}
results$`coefficients by glmnet` <- B
results$`OR graph` <- B != 0 | t(B != 0)
results$`AND graph` <- B != 0 & t(B != 0)
cat("Edges: OR", sum(results$`OR graph`) / 2, "AND", sum(results$`AND graph`) / 2, "\n")

#' The loss depends on the data only through their correlations, so `glasso(approx = TRUE)` and
#' `huge(method = "mb")` can solve all p problems in one call. Both put node j in *column* j.

neighborhoods <- function(R, lambda, thr = 1e-12) {
  # It warns about a likelihood that is not used here.
  t(suppressWarnings(glasso(R, lambda, approx = TRUE, penalize.diagonal = FALSE, thr = thr))$wi)
}
results$`coefficients by glasso` <- neighborhoods(cor(x), 0.15)

by_huge <- huge(x, lambda = 0.15, method = "mb", verbose = FALSE)
results$`coefficients by huge` <- t(as.matrix(by_huge$beta[[1]]))

#' ## The scale of the penalty
#'
#' Texts often write the loss as ‖xⱼ − X₋ⱼb‖² + λ Σ|bₖ|, with no divisor. That λ is 2n times the one
#' that the programs take. Below, a general optimiser minimises the undivided loss at λ = 60, and
#' the lasso matches it at 60/2n = 0.15. At 60 itself the lasso selects nothing.

results$`node 1 under the undivided loss` <- neighborhoods(cor(x), 60 / (2 * n))[1, -1]

#' ## Choosing the penalty
#'
#' One λ serves all the regressions. With kⱼ predictors chosen for node j:
#'
#' - **BIC** (γ = 0) and **EBIC** (γ = ½) minimise the sum over j of
#'   n log(RSSⱼ/n) + kⱼ(log n + 2γ log p).
#' - **Cross-validation** minimises the squared error on held-out rows.
#' - **StARS** (Liu, Roeder and Wasserman 2010) refits on subsamples. If a share f of them has an
#'   edge, its instability is 4f(1 − f). It lowers λ while the mean instability stays below 0.1.
#' - **RIC** rotates the rows of one variable against another's, which makes every correlation
#'   spurious, and takes the smallest λ that would remove them all.

lambdas <- exp(seq(log(0.5), log(0.04), length.out = 15))
path_of <- function(x) lapply(lambdas, neighborhoods, R = cor(x))
squared_error <- function(B, z) colSums((z - z %*% t(B))^2)
path <- path_of(x)

criterion <- function(B, gamma) {
  n * sum(log(squared_error(B, z) / n)) + sum(B != 0) * (log(n) + 2 * gamma * log(p))
}
curves <- list(BIC = sapply(path, criterion, gamma = 0), EBIC = sapply(path, criterion, gamma = 0.5))

set.seed(3)
fold <- sample(rep(1:5, length.out = n))
curves$`cross-validation` <- rowSums(sapply(1:5, function(k) {
  training <- x[fold != k, ]
  held_out <- standardized(x[fold == k, ], by = training)
  sapply(path_of(training), function(B) sum(squared_error(B, held_out)))
})) / n
chosen <- sapply(curves, which.min)

set.seed(3)
pairs <- upper.tri(B)
edges_of <- function(B) (B != 0 | t(B != 0))[pairs]
found <- replicate(20, sapply(path_of(x[sample(n, floor(10 * sqrt(n))), ]), edges_of))
share <- rowMeans(found, dims = 2)
curves$StARS <- colMeans(4 * share * (1 - share))
chosen["StARS"] <- which(curves$StARS >= 0.1)[1] - 1

par(mfrow = c(2, 2))
for (rule in names(curves)) {
  edges <- edges_of(path[[chosen[rule]]])
  results[[paste0(rule, ": curve")]] <- curves[[rule]]
  results[[paste0(rule, ": penalty")]] <- lambdas[chosen[rule]]
  results[[paste0(rule, ": edges")]] <- edges
  plot(lambdas, curves[[rule]], type = "b", log = "x", xlab = "penalty", ylab = rule)
  abline(v = lambdas[chosen[rule]], lty = 2)
  cat(sprintf("%-16s penalty %.3f, %d edges\n", rule, lambdas[chosen[rule]], sum(edges)))
}

# huge's RIC multiplies the columns as they come, so its answer depends on their units.
set.seed(3)
results$`RIC: penalty` <- huge.select(by_huge, criterion = "ric", verbose = FALSE)$opt.lambda

#' Cross-validation asks which λ predicts best. A false edge with a tiny coefficient costs almost
#' nothing in prediction, so it keeps many. The twin repeats the comparison over fresh samples.
#'
#' ## Cost as p grows
#'
#' Neighbourhood selection solves p lassos once. The graphical lasso solves p lassos in every sweep,
#' since each changes the others' problem. The interior-point method of Lab 2 costs p⁶ a step. The
#' data here are a chain, in which each variable is half of the one before it, plus noise. At small
#' p, the first two take too little time to tell apart.

sizes <- c(10, 15, 20, 30, 100, 200, 400, if (full) 800)
set.seed(3)
chain <- matrix(rnorm(n * max(sizes)), n)
for (j in 2:ncol(chain)) chain[, j] <- chain[, j] + chain[, j - 1] / 2

cost <- sapply(sizes, function(size) {
  R <- cor(chain[, 1:size])
  first <- system.time(B <- neighborhoods(R, 0.25, thr = 1e-10), gcFirst = FALSE)
  second <- system.time(K <- glasso(R, 0.25, penalize.diagonal = FALSE, thr = 1e-10)$wi,
                        gcFirst = FALSE)
  c(
    p = size, neighborhood_seconds = first[[1]], glasso_seconds = second[[1]],
    neighborhood_edges = sum(B != 0 | t(B != 0)) / 2, glasso_edges = sum(K[upper.tri(K)] != 0)
  )
})
print(t(cost))
results$`edges as p grows` <- unname(cost[c("neighborhood_edges", "glasso_edges"), ])

#' Times depend on the machine and its load, so they are shown but never decide the verdict.
#'
#' ## Exercises
#'
#' 1. Which edges does OR find and AND miss? Look at the degrees of their two ends.
#' 2. Multiply `x` by 10 and run RIC again. What happens to huge's penalty, and what should?
#' 3. From the interior-point times, estimate how long p = 400 would take, and how much memory its
#'    Hessian would need.
