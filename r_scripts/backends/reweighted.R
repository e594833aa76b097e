# Concave and adaptive penalties by local linear approximation, around glmnet and glasso.
# Everything is on the correlation scale; `units` says how large an entry looks to the penalty.

penalty_slope <- function(size, shape, penalty, concavity) {
  switch(shape,
    scad = pmin(penalty, pmax(concavity * penalty - size, 0) / (concavity - 1)),
    mcp = pmax(penalty - size / concavity, 0),
    hard = 2 * pmax(penalty - size, 0)
  )
}

# Solves with the weights at the last answer until those stop moving.
reweighted <- function(answer, weights_at, solve_with, tol, max_iter) {
  weights <- weights_at(answer)
  for (step in seq_len(max_iter)) {
    answer <- solve_with(weights)
    used <- weights
    weights <- weights_at(answer)
    if (max(abs(weights - used)) <= tol) break
  }
  answer
}

# Coordinate descent needs about as many passes as the predictors' condition number. One regression
# gets this many over all its reweightings.
most_passes <- 5e6

weighted_lasso <- function(x, y, weights, tol, passes) {
  beta <- numeric(length(weights))
  free <- which(is.finite(weights))
  if (length(free) == 0) return(list(beta = beta, passes = 0))
  # glmnet needs two columns, and rescales the penalty factors to a mean of one.
  factors <- c(weights[free], mean(weights[free]))
  fit <- suppressWarnings(glmnet::glmnet(
    cbind(x[, free], 0), y,
    lambda = mean(factors), penalty.factor = if (any(factors > 0)) factors else factors + 1,
    standardize = FALSE, intercept = FALSE, thresh = (tol / 100)^2, maxit = passes
  ))
  if (fit$jerr != 0) stop(errorCondition("glmnet stalled", class = "stalled"))
  beta[free] <- as.numeric(fit$beta)[seq_along(free)]
  list(beta = beta, passes = fit$npasses)
}

regress <- function(x, y, units, y_unit, shape, penalty, concavity, plain_pilot, first, tol,
                    max_iter) {
  left <- most_passes
  solve_with <- function(weights) {
    fit <- weighted_lasso(x, y, weights, tol, max(left, 1))
    left <<- left - fit$passes
    fit$beta
  }
  flat <- penalty / (units * y_unit)
  if (is.null(first)) first <- if (plain_pilot) qr.solve(x, y, tol = 1e-12) else solve_with(flat)
  weights_at <- switch(shape,
    square_root = function(beta) flat * sqrt(mean((y - x %*% beta)^2)),
    function(beta) {
      penalty_slope(abs(beta) * y_unit / units, shape, penalty, concavity) / (units * y_unit)
    }
  )
  beta <- if (shape == "lasso" || penalty == 0) {
    first
  } else if (shape == "adaptive") {
    solve_with(penalty / (y_unit^2 * abs(first)))
  } else {
    reweighted(first, weights_at, solve_with, tol, max_iter)
  }
  list(beta = beta, first = first)
}

# One row for each of `responses`. `first`, if given, replaces the lasso that begins each fit.
# NULL if glmnet runs out of passes.
fit_regressions <- function(rows, responses, units, shape, penalty, concavity, plain_pilot, first,
                            tol, max_iter) {
  coefficients <- firsts <- matrix(0, length(responses), ncol(rows))
  for (at in seq_along(responses)[ncol(rows) > 1]) {
    j <- responses[at]
    fit <- tryCatch(
      regress(
        rows[, -j, drop = FALSE], rows[, j], units[-j], units[j], shape, penalty, concavity,
        plain_pilot, first[at, -j], tol, max_iter
      ),
      stalled = function(condition) NULL
    )
    if (is.null(fit)) return(NULL)
    coefficients[at, -j] <- fit$beta
    firsts[at, -j] <- fit$first
  }
  list(coefficients = coefficients, first = firsts)
}

fit_precision <- function(correlation, units, shape, penalty, concavity, plain_pilot, tol,
                          max_iter) {
  solve_with <- function(weights) {
    diag(weights) <- 0
    held <- which(is.infinite(weights) & upper.tri(weights), arr.ind = TRUE)
    weights[is.infinite(weights)] <- 0
    if (all(weights == 0) && nrow(held) == 0) return(solve(correlation))
    fit <- glasso::glasso(
      correlation,
      rho = weights, zero = if (nrow(held) > 0) held, thr = max(tol / 10, 1e-13),
      penalize.diagonal = FALSE, start = "cold"
    )
    (fit$wi + t(fit$wi)) / 2
  }
  first <- if (plain_pilot) solve(correlation) else solve_with(penalty / units)
  weights_at <- function(precision) {
    penalty_slope(c(abs(precision) / units), shape, penalty, concavity) / units
  }
  precision <- if (shape == "lasso" || penalty == 0) {
    first
  } else if (shape == "adaptive") {
    solve_with(penalty / abs(first))
  } else {
    reweighted(first, weights_at, solve_with, tol, max_iter)
  }
  list(precision = precision, first = first)
}
