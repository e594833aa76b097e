#' # Lab 4: Prediction against selection
#'
#' Neighbourhood selection finds the right graph only if each regression finds the right predictors.
#' That is a different aim from predicting well. This lab shows that the cross-validated lasso
#' achieves the second and not the first, that other penalties achieve both, and that collinearity
#' can put the right answer out of the lasso's reach at every λ.

library(glmnet)
full <- getOption("lab.full", FALSE)
set.seed(4)
results <- list()

#' ## The lasso, cross-validated
#'
#' There are ten predictors, with correlation 0.5 to the power |i − j|, and
#'
#' > y = x₁ + 0.6 x₂ + 0.8 x₅ + standard normal noise.
#'
#' The lasso minimises ‖y − a − Xb‖²/2n + λ Σ|bₖ|. One λ must both remove the noise variables and
#' spare the true coefficients. Cross-validation cares more for the second, and chooses it small.

beta <- c(1, 0.6, 0, 0, 0.8, 0, 0, 0, 0, 0)
sigma <- 0.5^abs(outer(1:10, 1:10, "-"))
lambdas <- 10^seq(0, -4, length.out = 25)

draw <- function(n, sigma, beta) {
  x <- matrix(rnorm(n * length(beta)), n) %*% chol(sigma)
  list(x = x, y = drop(x %*% beta) + rnorm(n))
}

cross_validated <- function(data) {
  cv.glmnet(data$x, data$y, lambda = lambdas, nfolds = 5, standardize = FALSE, thresh = 1e-24)
}

data <- draw(100, sigma, beta)
cv <- cross_validated(data)
plot(cv)
results$`lasso: path` <- t(unname(as.matrix(cv$glmnet.fit$beta)))
results$`lasso: held-out error` <- cv$cvm
results$`lasso: penalty` <- cv$lambda.min

#' ## SCAD, MCP and the adaptive lasso
#'
#' These penalise large coefficients less. At a coefficient of size t, the penalty's slope is
#'
#' - **SCAD** (Fan and Li 2001): min(λ, (aλ − t)₊/(a − 1)), with a = 3.7;
#' - **MCP** (Zhang 2010): (λ − t/γ)₊, with γ = 3;
#' - **adaptive lasso** (Zou 2006): λ over the size of the least squares coefficient.
#'
#' Each is a lasso with weights. For SCAD and MCP the weights depend on the answer, so start from
#' the lasso and reweight until nothing moves. Here X and y are standardised, and λ minimises
#' BIC = n log(RSS/n) + k log n, for k predictors.

# Coordinate descent. G and r are the correlations within X and with y; each column of `weights`
# is one problem, and gets one column of coefficients.
weighted_lasso <- function(G, r, weights, B = 0 * weights) {
  repeat {
    before <- B
    for (k in seq_along(r)) {
      pull <- r[k] - G[k, ] %*% B + B[k, ]
      B[k, ] <- sign(pull) * pmax.int(abs(pull) - weights[k, ], 0)
    }
    if (max(abs(B - before)) < 1e-13) return(B)
  }
}

slopes <- list(
  SCAD = function(t, lambda) pmin(lambda, pmax(3.7 * lambda - t, 0) / 2.7),
  MCP = function(t, lambda) pmax(lambda - t / 3, 0)
)

path_of <- function(data, shape) {
  G <- cor(data$x)
  r <- drop(cor(data$x, data$y))
  lambda <- matrix(lambdas, length(r), length(lambdas), byrow = TRUE)
  if (shape == "adaptive") return(weighted_lasso(G, r, lambda / abs(solve(G, r))))
  B <- weighted_lasso(G, r, lambda)
  while (shape != "lasso") {
    before <- B
    B <- weighted_lasso(G, r, slopes[[shape]](abs(B), lambda), B)
    if (max(abs(B - before)) < 1e-12) break
  }
  B
}

by_bic <- function(data, shape) {
  n <- length(data$y)
  B <- path_of(data, shape)
  unexplained <- 1 - 2 * drop(cor(data$y, data$x) %*% B) + colSums(B * cor(data$x) %*% B)
  bic <- n * log(unexplained) + colSums(B != 0) * log(n)
  B <- B * sd(data$y) / apply(data$x, 2, sd)
  list(path = t(B), bic = bic, coefficients = B[, which.min(bic)])
}

shapes <- c("SCAD", "MCP", "adaptive")
for (shape in shapes) {
  fit <- by_bic(data, shape)
  results[[paste0(shape, ": path")]] <- fit$path
  results[[paste0(shape, ": BIC")]] <- fit$bic
}

#' ## As n grows
#'
#' Score each fit twice: is its set of predictors exactly right, and what is its excess error of
#' prediction, (b − β)′Σ(b − β)? The twin refits these very samples, and then runs a larger study.

sizes <- c(100, 1000, 10000)
replicates <- if (full) 200 else 3
for (n in sizes) {
  estimates <- replicate(replicates, {
    data <- draw(n, sigma, beta)
    lasso <- as.numeric(coef(cross_validated(data), s = "lambda.min"))[-1]
    cbind(lasso, sapply(shapes, function(shape) by_bic(data, shape)$coefficients))
  })
  results[[paste("coefficients at n =", n)]] <- t(matrix(estimates, length(beta)))
  exact <- apply(estimates, 2:3, function(b) all((b != 0) == (beta != 0)))
  excess <- apply(estimates - beta, 2:3, function(error) sum(error * sigma %*% error))
  cat("n =", n, "\n")
  print(signif(rbind(exact = rowMeans(exact), excess = rowMeans(excess)), 2))
}

#' More data do not cure the lasso's false predictors: they only make their coefficients smaller.
#'
#' ## Collinearity
#'
#' Let T be the true predictors and N the rest. For the lasso to find the right signs as n grows,
#' no entry of Σ[N, T] Σ[T, T]⁻¹ sign(β[T]) may exceed 1 in size (the *irrepresentable condition* of
#' Zhao and Yu 2006). Take y = x₁ + x₂ + noise, with x₁ and x₂ independent, and a third predictor
#' that has correlation ρ with each. The index is 2ρ. Past ρ = ½, x₃ stands in for the other two at
#' a lower price in penalty.
#'
#' To be generous, count a success if *any* λ on the path has the right signs. Even so, above an
#' index of 1 the lasso succeeds at most half the time, however large n is (Wainwright 2009). The
#' penalty pushes b₃ upwards, so it passes through zero only if its least squares value happens to
#' be negative.

truth <- c(1, 1, 0)
rhos <- c(0.3, 0.4, 0.5, 0.6, 0.65)
collinear <- function(rho) matrix(c(1, 0, rho, 0, 1, rho, rho, rho, 1), 3)
results$`irrepresentable index` <- sapply(rhos, function(rho) {
  S <- collinear(rho)
  abs(S[3, 1:2] %*% solve(S[1:2, 1:2], sign(truth[1:2])))
})

replicates <- if (full) 1000 else 80
plot(range(2 * rhos), 0:1, type = "n", xlab = "irrepresentable index", ylab = "share of successes")
for (shape in c("lasso", "adaptive")) {
  success <- sapply(rhos, function(rho) {
    replicate(replicates, {
      signs <- sign(path_of(draw(1000, collinear(rho), truth), shape))
      any(colSums(signs == truth) == 3)
    })
  })
  results[[paste0(shape, ": right signs on the path")]] <-
    list(estimate = colMeans(success), se = apply(success, 2, sd) / sqrt(replicates))
  lines(2 * rhos, colMeans(success), type = "b", lty = 1 + (shape == "adaptive"))
  cat(shape, "successes:", round(colMeans(success), 2), "\n")
}
legend("bottomleft", c("lasso", "adaptive"), lty = 1:2)

#' ## Exercises
#'
#' 1. Use `lambda.1se` in place of `lambda.min`. What is gained in selection, and lost in prediction?
#' 2. Tune SCAD by cross-validation, and the lasso by BIC. How much of the difference above is due
#'    to the penalty, and how much to the rule?
#' 3. Change the collinear model to y = x₁ − x₂ + noise. Work out the index, then run it.
