# Samplers written from the definitions, with fresh inverses and no updating formulas.
# Each takes the problem, and returns its starting state and its sweep.

advance <- function(sampler, problem, state, sweeps, averaged, traced, seed) {
  set.seed(seed, kind = "Mersenne-Twister", normal.kind = "Inversion", sample.kind = "Rejection")
  chain <- do.call(samplers[[sampler]], problem)
  if (is.null(state)) state <- chain$start
  sums <- lapply(setNames(nm = unlist(averaged)), function(name) 0)
  trace <- matrix(0, sweeps, length(traced))
  for (sweep in seq_len(sweeps)) {
    state <- chain$sweep(state)
    x <- if (is.null(state$precision)) state$covariance else state$precision
    state$log_determinant <- c(determinant(x)$modulus)
    state$log_squared_norm <- log(sum(x^2))
    for (name in names(sums)) sums[[name]] <- sums[[name]] + state[[name]]
    trace[sweep, ] <- unlist(state[unlist(traced)])
  }
  list(state = state, sums = sums, trace = trace)
}

# Neal's (2003) slice sampler. One `width` must cover the whole of a periodic density.
slice <- function(log_density, x, width = 1, periodic = FALSE) {
  level <- log_density(x) - rexp(1)
  low <- x - width * runif(1)
  high <- low + width
  while (!periodic && log_density(low) > level) low <- low - width
  while (!periodic && log_density(high) > level) high <- high + width
  repeat {
    y <- runif(1, low, high)
    if (log_density(y) >= level) return(y)
    if (y < x) low <- y else high <- y
  }
}

scattered <- function(diagonal) diag(diagonal * rlnorm(length(diagonal), 0, 0.7), length(diagonal))

# Redraw column j of x, a covariance or a precision. `variances(q, h)` gives the prior variances of
# its off-diagonal entries, 0 for those held at zero, from the normal form of the other factors.
update_column <- function(x, j, scatter, power, rate, is_covariance, variances) {
  k <- if (nrow(x) > 1) chol2inv(chol(x[-j, -j])) else matrix(0, 0, 0)
  u <- x[-j, j]
  cross <- scatter[-j, j]
  if (is_covariance) {
    b <- k %*% scatter[-j, -j] %*% k
    chi <- sum(u * (b %*% u)) - 2 * sum(u * (k %*% cross)) + scatter[j, j]
    log_density <- function(t) (1 - power / 2) * t - (rate * exp(t) + chi * exp(-t)) / 2
    gap <- exp(slice(log_density, log(x[j, j] - sum(u * (k %*% u)))))
    q <- b / gap + rate * k
    h <- drop(k %*% cross) / gap
  } else {
    gap <- rgamma(1, power / 2 + 1, (scatter[j, j] + rate) / 2)
    q <- (scatter[j, j] + rate) * k
    h <- -cross
  }
  v <- variances(q, h)
  free <- v > 0
  u[] <- 0
  if (any(free)) {
    root <- chol(q[free, free] + diag(1 / v[free], sum(free)))
    u[free] <- backsolve(root, backsolve(root, h[free], transpose = TRUE) + rnorm(sum(free)))
  }
  x[-j, j] <- x[j, -j] <- u
  x[j, j] <- gap + sum(u * (k %*% u))
  x
}

# The logarithm of the integral of exp(h'u - u'qu / 2) against independent normal entries, as a
# function of their standard deviations. With h as a border, one factorisation also solves for it.
log_evidence <- function(q, h) {
  inner <- seq_along(h)
  bordered <- rbind(cbind(q, h, deparse.level = 0), c(h, 0))
  # The corner only has to keep the matrix positive definite.
  prior <- diag(c(rep(1, length(h)), 1e300))
  pivots <- cbind(inner, inner)
  function(spread) {
    root <- chol.default(bordered * tcrossprod(c(spread, 1)) + prior)
    sum(root[inner, length(h) + 1]^2) / 2 - sum(log(root[pivots]))
  }
}

samplers <- list()

samplers$g_inverse_wishart <- function(scatter, n, graph, delta, scale) {
  p <- nrow(scatter)
  posterior <- scale + scatter
  list(start = list(covariance = scattered(diag(posterior) / (max(delta, 1) + n))), sweep = function(state) {
    x <- state$covariance
    for (j in seq_len(p)) {
      flat <- function(q, h) ifelse(graph[-j, j], Inf, 0)
      x <- update_column(x, j, posterior, delta + n + 2 * p, 0, TRUE, flat)
    }
    list(covariance = x, trace_statistic = sum(chol2inv(chol(x)) * posterior))
  })
}

samplers$spike_and_slab <- function(scatter, n, spike, slab, edge_prior, rate, quantity) {
  p <- nrow(scatter)
  is_covariance <- quantity == "covariance"
  diagonal <- if (is_covariance) diag(scatter) / n else n / (diag(scatter) + rate)
  spreads <- c(spike, slab)
  log_odds <- qlogis(edge_prior)
  start <- setNames(list(scattered(diagonal), matrix(FALSE, p, p)), c(quantity, "included"))
  list(start = start, sweep = function(state) {
    z <- state$included
    chance <- matrix(0, p, p)
    variances <- function(q, h) {
      if (p == 1) return(numeric())
      evidence <- log_evidence(q, h)
      included <- z[-j, j]
      present <- evidence(spreads[included + 1])
      chances <- uniforms <- runif(p - 1)
      for (i in seq_len(p - 1)) {
        was <- included[i]
        included[i] <- !was
        flipped <- evidence(spreads[included + 1])
        chances[i] <- 1 / (1 + exp(-log_odds - (flipped - present) * (1 - 2 * was)))
        included[i] <- uniforms[i] < chances[i]
        if (included[i] != was) present <- flipped
      }
      z[-j, j] <<- z[j, -j] <<- included
      chance[-j, j] <<- chances
      spreads[included + 1]^2
    }
    x <- state[[quantity]]
    for (j in seq_len(p)) x <- update_column(x, j, scatter, n, rate, is_covariance, variances)
    setNames(
      list(x, z, (chance + t(chance)) / 2, sum(z) / 2),
      c(quantity, "included", "edge_probability", "edge_count")
    )
  })
}

samplers$beta_mixture <- function(scatter, n, a, b, tau, rate, kept = TRUE) {
  p <- nrow(scatter)
  kept <- matrix(kept, p, p)
  start <- list(covariance = scattered(diag(scatter) / n), log_phi = matrix(-2 * log(tau), p, p))
  list(start = start, sweep = function(state) {
    x <- state$covariance
    log_phi <- state$log_phi
    for (j in seq_len(p)) {
      variances <- function(q, h) tau^2 * exp(log_phi[-j, j]) * kept[-j, j]
      x <- update_column(x, j, scatter, n, rate, TRUE, variances)
    }
    for (j in seq_len(p)) for (i in which(kept[seq_len(j - 1), j])) {
      squared <- (x[i, j] / tau)^2
      log_density <- function(t) (a - 0.5) * t - (a + b) * log1p(exp(t)) - squared * exp(-t) / 2
      log_phi[i, j] <- log_phi[j, i] <- slice(log_density, log_phi[i, j], 4)
    }
    list(covariance = x, log_phi = log_phi)
  })
}

samplers$post_processed <- function(scatter, n, df, scale, shape, cutoff, floor) {
  p <- nrow(scatter)
  inverse_scale <- chol2inv(chol(scale + scatter))
  lag <- abs(row(scatter) - col(scatter))
  list(start = list(), sweep = function(state) {
    drawn <- chol2inv(chol(rWishart(1, df + n, inverse_scale)[, , 1]))
    x <- switch(shape,
      band = drawn * (lag <= cutoff),
      hard = drawn * (abs(drawn) > cutoff),
      lasso = sign(drawn) * pmax(abs(drawn) - cutoff, 0)
    )
    diag(x) <- diag(drawn)
    smallest <- min(eigen(x, symmetric = TRUE, only.values = TRUE)$values)
    list(covariance = x + diag(max(floor - smallest, 0), p), edge_probability = x != 0 & lag > 0)
  })
}

samplers$shrinkage_inverse_wishart <- function(scatter, n, a, b, scale) {
  p <- nrow(scatter)
  r <- a + n / 2
  posterior <- scale + scatter
  around <- eigen(posterior / (2 * r), symmetric = TRUE)
  start <- list(values = diag(scattered(around$values)), vectors = around$vectors)
  list(start = start, sweep = function(state) {
    l <- state$values
    vectors <- state$vectors
    for (j in seq_len(p)) for (i in seq_len(j - 1)) {
      pair <- vectors[, c(i, j)]
      m <- crossprod(pair, posterior %*% pair)
      log_density <- function(t) {
        first <- m[1] * cos(t)^2 + 2 * m[2] * cos(t) * sin(t) + m[4] * sin(t)^2
        -first * (1 / l[i] - 1 / l[j]) / 2
      }
      t <- slice(log_density, 0, pi, periodic = TRUE)
      vectors[, c(i, j)] <- pair %*% matrix(c(cos(t), sin(t), -sin(t), cos(t)), 2)
    }
    spread <- colSums(vectors * (posterior %*% vectors))
    for (i in seq_len(p)) {
      log_density <- function(t) {
        repulsion <- if (b < 1) (1 - b) * sum(log(abs(exp(t) - l[-i]))) else 0
        -(r - 1) * t - spread[i] * exp(-t) / 2 + repulsion
      }
      l[i] <- exp(slice(log_density, log(l[i])))
    }
    covariance <- tcrossprod(vectors %*% diag(sqrt(l), p))
    list(values = l, vectors = vectors, covariance = covariance, trace_statistic = sum(spread / l))
  })
}
