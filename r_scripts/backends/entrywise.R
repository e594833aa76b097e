# Thresholding, banding, tapering and penalised least squares, from their definitions.

# A penalty as pieces on which P(x) = constant + slope x - bend x^2 / 2, each ending at `to`.
pieces <- function(shape, lambda, a) {
  piece <- function(to, constant, slope = 0, bend = 0) {
    list(to = to, constant = constant, slope = slope, bend = bend)
  }
  switch(shape,
    lasso = list(piece(Inf, 0, lambda)),
    hard = list(piece(lambda, 0, 2 * lambda, 2), piece(Inf, lambda^2)),
    mcp = list(piece(a * lambda, 0, lambda, 1 / a), piece(Inf, a * lambda^2 / 2)),
    scad = list(
      piece(lambda, 0, lambda),
      piece(a * lambda, -lambda^2 / (2 * (a - 1)), a * lambda / (a - 1), 1 / (a - 1)),
      piece(Inf, (a + 1) * lambda^2 / 2)
    )
  )
}

# The best local minimum of (size - x)^2 + multiplier P(x); of two that tie, the smaller.
least_squares <- function(size, lambda, method) {
  weight <- method$multiplier
  parts <- pieces(method$shape, lambda, method$concavity)
  best <- 0 * size
  lowest <- ifelse(2 * size <= weight * parts[[1]]$slope, size^2, Inf)
  from <- 0
  for (part in parts) {
    curvature <- 2 - weight * part$bend
    if (curvature > 1e-13) {
      x <- (2 * size - weight * part$slope) / curvature
      loss <- (size - x)^2 + weight * (part$constant + part$slope * x - part$bend * x^2 / 2)
      inside <- x >= from * (1 - 1e-12) & x <= part$to * (1 + 1e-12)
      better <- inside & loss < lowest * (1 - 1e-13)
      best[better] <- x[better]
      lowest[better] <- loss[better]
    }
    from <- part$to
  }
  best
}

entrywise <- function(s, method, setting, floor = NULL) {
  lag <- abs(row(s) - col(s))
  estimate <- switch(method$name,
    band = s * (lag <= setting),
    taper = s * pmin(pmax(2 - 2 * lag / setting, 0), 1),
    hard = s * (abs(s) > setting),
    soft = sign(s) * pmax(abs(s) - setting, 0),
    "least squares" = sign(s) * least_squares(abs(s), setting, method)
  )
  diag(estimate) <- diag(s)
  if (is.null(floor)) return(estimate)
  smallest <- min(eigen(estimate, symmetric = TRUE, only.values = TRUE)$values)
  estimate + max(floor - smallest, 0) * diag(ncol(s))
}

# Each row of `in_training` is one split of the rows of `x`.
mean_losses <- function(x, in_training, method, candidates, recenter) {
  covariance <- function(rows) {
    crossprod(scale(x[rows, , drop = FALSE], center = recenter, scale = FALSE)) / sum(rows)
  }
  total <- 0
  for (split in seq_len(nrow(in_training))) {
    rows <- in_training[split, ]
    training <- covariance(rows)
    test <- covariance(!rows)
    total <- total + vapply(candidates, function(setting) {
      if (method$name %in% c("band", "taper")) {
        norm(entrywise(training, method, setting) - test, "O")
      } else {
        sum((entrywise(training, method, setting / sqrt(mean(rows))) - test)^2)
      }
    }, 0)
  }
  total / nrow(in_training)
}
