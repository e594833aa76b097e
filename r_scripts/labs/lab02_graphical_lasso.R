#' # Lab 2: The graphical lasso
#'
#' Given a correlation matrix R, the graphical lasso minimises
#'
#' > tr(RK) − log det K + λ Σ|kᵢⱼ|, the sum being over i ≠ j,
#'
#' over positive definite K. The penalty sets entries of K exactly to zero, so each λ gives a graph.
#' This lab follows the path of graphs, scores it against the truth, and solves one problem by two
#' unrelated algorithms.

library(glasso)
library(huge)
full <- getOption("lab.full", FALSE)
set.seed(2)
inputs <- results <- list()

#' ## Four networks
#'
#' The networks are those of Lab 1, on 25 variables, with 100 observations of each. The truth for
#' the DAG is its moral graph.

p <- 25
n <- 100
A <- matrix(0, p, p)
arrow <- lower.tri(A) & runif(p^2) < 2 / p
A[arrow] <- sample(c(-1, 1), sum(arrow), replace = TRUE) * runif(sum(arrow), 0.3, 0.8)

sigmas <- list(`random DAG` = solve(crossprod(diag(p) - A)))
for (kind in c("hub", "scale-free", "band")) {
  sigmas[[kind]] <- huge.generator(n, p, graph = kind, verbose = FALSE)$sigma
}
graphs <- lapply(sigmas, function(sigma) abs(solve(sigma)) > 1e-8 & diag(p) == 0)

draw <- function(sigma) cor(matrix(rnorm(n * p), n) %*% chol(sigma))
correlations <- lapply(sigmas, draw)
inputs <- list(covariances = sigmas, correlations = correlations)

#' ## The path
#'
#' With W = K⁻¹, the optimum satisfies |wᵢⱼ − rᵢⱼ| ≤ λ, with equality on every edge. So the graph is
#' empty until λ falls below the largest correlation. More is true: its connected components are
#' those of the graph |rᵢⱼ| > λ (Witten, Friedman and Simon 2011; Mazumder and Hastie 2012).
#'
#' By default `glasso` also penalises the diagonal, and stops at an accuracy of about 10⁻⁴.

lambdas <- exp(seq(log(0.7), log(0.04), length.out = 12))

precision_at <- function(lambda, R, thr = 1e-12) {
  K <- glasso(R, lambda, penalize.diagonal = FALSE, thr = thr)$wi
  (K + t(K)) / 2 # it is solved column by column, so it is only nearly symmetric
}
paths <- lapply(correlations, function(R) lapply(lambdas, precision_at, R = R))

for (kind in names(paths)) {
  entries <- sapply(paths[[kind]], function(K) K[upper.tri(K, diag = TRUE)])
  results[[paste0(kind, ": precision along the path")]] <- t(entries)
}

pairs <- upper.tri(diag(p))
partial <- sapply(paths$hub, function(K) -cov2cor(K)[pairs])
matplot(lambdas, t(partial), type = "l", lty = 1, col = ifelse(graphs$hub[pairs], "red", "grey"),
        log = "x", xlab = "penalty", ylab = "partial correlation", main = "Hub: true edges in red")

#' ## ROC curves
#'
#' Count each pair once. The true positive rate is the share of true edges found, and the false
#' positive rate the share of absent edges claimed. Since absent edges are far more numerous, a
#' small false positive rate can still mean that most claimed edges are false. The score
#'
#' > F1 = 2 TP / (2 TP + FP + FN)
#'
#' shows that, where the ROC curve hides it.

score <- function(K, graph) {
  found <- K[pairs] != 0
  true <- graph[pairs]
  hits <- sum(found & true)
  c(tpr = mean(found[true]), fpr = mean(found[!true]), f1 = 2 * hits / (sum(found) + sum(true)))
}

# The curve is joined to the corners (0, 0) and (1, 1).
area <- function(scores) {
  along <- order(scores["fpr", ], scores["tpr", ])
  x <- c(0, scores["fpr", along], 1)
  y <- c(0, scores["tpr", along], 1)
  sum(diff(x) * (head(y, -1) + tail(y, -1)) / 2)
}

plot(0:1, 0:1, type = "l", col = "grey", xlab = "false positive rate", ylab = "true positive rate")
for (kind in names(paths)) {
  scores <- sapply(paths[[kind]], score, graph = graphs[[kind]])
  results[[paste0(kind, ": TPR, FPR and F1")]] <- scores
  results[[paste0(kind, ": AUC")]] <- area(scores)
  lines(scores["fpr", ], scores["tpr", ], type = "b", col = match(kind, names(paths)))
  cat(sprintf("%-10s AUC %.3f, best F1 %.2f\n", kind, area(scores), max(scores["f1", ])))
}
legend("bottomright", names(paths), col = 1:4, lty = 1)

#' ## Over many samples
#'
#' One sample can flatter a method. Keep the four laws, draw new data, and average the best F1 on
#' the path. That uses the truth to choose λ, so it is a ceiling for the tuning rules of Lab 3.

replicates <- if (full) 200 else 20
best <- sapply(names(sigmas), function(kind) {
  replicate(replicates, {
    path <- lapply(lambdas, precision_at, R = draw(sigmas[[kind]]), thr = 1e-6)
    max(sapply(path, score, graph = graphs[[kind]])["f1", ])
  })
})
results$`mean best F1` <- list(estimate = colMeans(best), se = apply(best, 2, sd) / sqrt(replicates))
print(round(colMeans(best), 2))

#' ## The same in huge
#'
#' `huge` always penalises the diagonal, and has a fixed tolerance. Its `huge.roc` returns an `F1`
#' that is not the score above: in versions 1.3.5 and 1.5 it takes the share of claimed edges that
#' are true to be TPR/(TPR + FPR), as if half of all pairs were edges.

K <- as.matrix(huge(correlations$hub, lambda = 0.25, method = "glasso", verbose = FALSE)$icov[[1]])
results$`huge: precision` <- (K + t(K)) / 2

selected <- lapply(paths$hub, function(K) (K != 0) - diag(p))
roc <- huge.roc(selected, graphs$hub + 0, verbose = FALSE)
results$`huge.roc: rates` <- rbind(roc$tp, roc$fp)
results$`huge.roc: F1` <- roc$F1
print(round(rbind(huge = roc$F1, counted = results$`hub: TPR, FPR and F1`["f1", ]), 2))

#' ## Coordinate descent against interior point
#'
#' The dual problem is to maximise log det W over W = R + U, where U has a zero diagonal and
#' |uᵢⱼ| ≤ λ. `glasso` updates one column of W at a time, by a lasso. An interior-point method
#' (Yuan and Lin 2007) moves all m = p(p − 1)/2 unknowns at once, by Newton steps on
#'
#' > log det W + μ Σ log(λ² − uᵢⱼ²), the sum being over i < j,
#'
#' and lets μ fall. It ends within 2mμ of the maximum. It needs few steps, but each solves m
#' equations, at a cost of order p⁶.

interior_point <- function(R, lambda) {
  at <- which(upper.tri(R), arr.ind = TRUE)
  i <- at[, 1]
  j <- at[, 2]
  u <- numeric(nrow(at))
  W <- R
  for (mu in 10^-(1:12)) {
    repeat {
      K <- solve(W)
      gradient <- 2 * K[at] + mu * (1 / (lambda + u) - 1 / (lambda - u))
      hessian <- 2 * (K[i, i] * K[j, j] + K[i, j] * K[j, i]) +
        diag(mu * (1 / (lambda + u)^2 + 1 / (lambda - u)^2))
      step <- solve(hessian, gradient, tol = 0)
      decrement <- sqrt(sum(step * gradient) / mu)
      u <- u + step / (1 + decrement) # this damping keeps W feasible
      W[at] <- W[cbind(j, i)] <- R[at] + u
      if (decrement < 0.01) break
    }
  }
  W
}

R <- correlations$band[1:12, 1:12]
results$`W by interior point` <- interior_point(R, 0.15)
results$`W by coordinate descent` <- solve(precision_at(0.15, R))
cat("The two differ by", max(abs(results$`W by interior point` - results$`W by coordinate descent`)), "\n")

#' The problem is strictly convex, so the two must meet. Lab 3 times them as p grows.
#'
#' ## Exercises
#'
#' 1. For p = 2, show that w₁₂ is r₁₂ moved towards zero by λ, and confirm it with `glasso`.
#' 2. Repeat the ROC curves with n = 20, so that R is singular. Why does the estimate still exist?
#' 3. Show that `huge.roc` reports 2 TPR/(1 + TPR + FPR). What does it give for the complete graph,
#'    and what is the true F1 of that graph?
