# Minimise log det X + tr(X^-1 S) + penalty, for S with a unit diagonal. The problem has several
# local minima, so the starts and the order of the steps are part of the estimator's definition.

slopes <- function(x, penalty) {
  t <- abs(x) * penalty$units
  lambda <- penalty$size
  a <- penalty$concavity
  slope <- switch(penalty$shape,
    lasso = lambda,
    hard = 2 * pmax(lambda - t, 0),
    scad = pmin(pmax(a * lambda - t, 0) / (a - 1), lambda),
    mcp = pmax(lambda - t / a, 0)
  )
  w <- penalty$multiplier * penalty$units * slope
  diag(w) <- 0
  w[penalty$forced] <- Inf
  w
}

smallest_eigenvalue <- function(x) min(eigen(x, symmetric = TRUE, only.values = TRUE)$values)

objective <- function(x, s, w) {
  if (smallest_eigenvalue(x) <= 0) return(Inf)
  c(determinant(x)$modulus) + sum(diag(solve(x, s))) + sum((w * abs(x))[x != 0])
}

gradient <- function(x, s) {
  k <- chol2inv(chol(x))
  k - k %*% s %*% k
}

residual <- function(x, s, w) {
  g <- gradient(x, s)
  max(ifelse(x != 0, abs(g + w * sign(x)), abs(g) - w))
}

update_column <- function(x, s, w, j) {
  k <- chol2inv(chol(x[-j, -j]))
  b <- k %*% s[-j, -j] %*% k
  h <- drop(k %*% s[-j, j])
  variance <- function(u) sum(u * (b %*% u)) - 2 * sum(h * u) + s[j, j]
  u <- x[-j, j]
  cut <- variance(u) * w[-j, j]
  moves <- c()
  while (length(moves) < 20) {
    before <- u
    for (m in seq_along(u)) {
      pull <- h[m] - sum(b[, m] * u) + b[m, m] * u[m]
      u[m] <- sign(pull) * max(abs(pull) - cut[m], 0) / b[m, m]
    }
    moves <- c(max(abs(u - before)), moves)
    if (moves[1] <= max(moves) / 10) break
  }
  x[-j, j] <- x[j, -j] <- u
  x[j, j] <- variance(u) + sum(u * (k %*% u))
  x
}

# One damped Newton step in the nonzero entries, stopping where one reaches zero; NULL if none helps.
newton_step <- function(x, s, w, tol) {
  free <- which(x != 0 & upper.tri(x, diag = TRUE))
  i <- row(x)[free]
  j <- col(x)[free]
  g <- (gradient(x, s) + w * sign(x))[free]
  if (length(free) > 2000 || max(abs(g)) <= tol) return(NULL)
  k <- chol2inv(chol(x))
  root_of <- function(m) {
    hessian <- k[i, i] * m[j, j] + k[i, j] * m[j, i] + m[i, i] * k[j, j] + m[i, j] * k[j, i]
    chol(hessian / 2)
  }
  root <- tryCatch(root_of(2 * k %*% s %*% k - k), error = function(indefinite) root_of(k))
  direction <- -backsolve(root, forwardsolve(t(root), g)) * ifelse(i == j, 2, 1)
  room <- ifelse(w[free] > 0 & x[free] * direction < 0, -x[free] / direction, Inf)
  for (size in min(room, 1) / 2^(0:19)) {
    trial <- 0 * x
    trial[cbind(i, j)] <- trial[cbind(j, i)] <- ifelse(room > size, x[free] + size * direction, 0)
    if (objective(trial, s, w) <= objective(x, s, w) + 1e-11) return(trial)
  }
  NULL
}

weighted_lasso <- function(x, s, w, tol, max_iter) {
  for (sweep in seq_len(max_iter + 1)) {
    if (residual(x, s, w) <= tol) return(x)
    for (j in seq_len(ncol(s))) x <- update_column(x, s, w, j)
    for (step in seq_len(if (sweep %% (30 + ncol(s)^2 %/% 10) == 0) 20 else 0)) {
      moved <- newton_step(x, s, w, tol)
      if (is.null(moved)) break
      x <- moved
    }
  }
  stop("column descent did not converge", call. = FALSE)
}

fit <- function(s, penalty, tol, max_iter) {
  identity <- diag(ncol(s))
  w <- slopes(identity, penalty)
  start <- s * !penalty$forced
  start <- start + max(smallest_eigenvalue(s) - smallest_eigenvalue(start), 0) * identity
  x <- weighted_lasso(identity, s, w, tol, max_iter)
  other <- weighted_lasso(start, s, w, tol, max_iter)
  if (objective(other, s, w) < objective(x, s, w) - 1e-9) x <- other
  for (round in seq_len(max_iter)) {
    w <- slopes(x, penalty)
    if ((left <- residual(x, s, w)) <= tol) return(x)
    x <- weighted_lasso(x, s, w, max(tol, left / 100), max_iter)
  }
  stop("the weights did not settle", call. = FALSE)
}
