# Choosing a penalty. `state` is a .Random.seed held in doubles, which can carry its NA word.

may_decline <- "huge"

restore_stream <- function(state) {
  assign(".Random.seed", suppressWarnings(as.integer(state)), envir = globalenv())
}

# qgraph builds its own grid, and runs through it from small to large.
ebic_glasso <- function(correlation, n, gamma, penalize_diagonal, size, ratio, threshold, max_iter,
                        cut = FALSE, at = NULL) {
  # It warns about every dense network, which says nothing about agreement.
  fit <- suppressWarnings(suppressMessages(qgraph::EBICglasso(
    correlation, n,
    gamma = gamma, penalize.diagonal = penalize_diagonal, nlambda = size, lambda.min.ratio = ratio,
    returnAllResults = TRUE, countDiagonal = FALSE, refit = FALSE, threshold = cut,
    thr = threshold, maxit = max_iter
  )))
  edges <- colSums(fit$results$wi != 0 & c(lower.tri(correlation)), dims = 2)
  list(
    penalties = rev(fit$lambda), values = rev(fit$ebic), edges = rev(as.integer(edges)),
    chosen = size - which.min(fit$ebic),
    precision = if (is.null(at)) fit$optwi else fit$results$wi[, , size - at]
  )
}

# qgraph keeps only the entries that it has not cut, so the optimum is asked for a second time.
ebic_glasso_cut <- function(...) {
  fit <- ebic_glasso(..., cut = TRUE)
  fit$precision <- ebic_glasso(..., at = fit$chosen)$precision
  fit
}

huge_path <- function(rows, penalties, settings) {
  # A symmetric table is silently taken for a covariance.
  stopifnot(!isSymmetric(rows))
  do.call(huge::huge, c(list(rows, lambda = penalties, verbose = FALSE), settings))
}

# huge 1.3.5 collects garbage many times in each call, which is nearly all of a small fit's time.
without_collecting <- function(work) {
  collect <- base::gc
  unlockBinding("gc", baseenv())
  on.exit({
    assign("gc", collect, baseenv())
    lockBinding("gc", baseenv())
  })
  assign("gc", function(...) NULL, baseenv())
  work
}

huge_fits <- function(rows, penalties, settings) {
  path <- without_collecting(huge_path(rows, penalties, settings))
  lapply(if (settings$method == "glasso") path$icov else path$beta, function(fit) {
    fit <- as.matrix(fit)
    list(at = which(fit != 0) - 1, values = fit[fit != 0])
  })
}

huge_ebic <- function(rows, penalties, settings, gamma) {
  path <- huge_path(rows, penalties, settings)
  fit <- huge::huge.select(path, "ebic", ebic.gamma = gamma, verbose = FALSE)
  list(values = fit$ebic.score, loglik = fit$loglik, edges = fit$df, chosen = fit$opt.index - 1)
}

huge_stars <- function(rows, penalties, settings, threshold, subsample, replicates, state) {
  path <- huge_path(rows, penalties, settings)
  restore_stream(state)
  fit <- huge::huge.select(
    path, "stars",
    stars.thresh = threshold, stars.subsample.ratio = subsample, rep.num = replicates,
    verbose = FALSE
  )
  # Its graphs are only nearly symmetric.
  shares <- lapply(fit$merge, function(merged) {
    share <- Matrix::as.matrix(merged)
    share <- (share + t(share)) / 2
    at <- which(share > 0 & lower.tri(share))
    list(at = at - 1, share = share[at])
  })
  list(values = fit$variability, chosen = fit$opt.index - 1, shares = shares)
}

draw_rotations <- function(n, replicates, state) {
  restore_stream(state)
  if (n > replicates) sample(n, replicates) else seq_len(n)
}

huge_rotated <- function(rows, rotations) {
  n <- nrow(rows)
  vapply(rotations, function(shift) huge:::RIC(rows, ncol(rows), n, shift, 1) / n, 0)
}

# huge.select reports only the least of its rotations' values, which is the same for every method.
huge_ric <- function(rows, replicates, state) {
  path <- huge_path(rows, 1, list(method = "ct"))
  restore_stream(state)
  fit <- huge::huge.select(path, "ric", rep.num = replicates, verbose = FALSE)
  rotations <- draw_rotations(nrow(rows), replicates, state)
  # Some versions standardise the columns first.
  for (table in list(rows, scale(rows))) {
    values <- huge_rotated(table, rotations)
    if (isTRUE(all.equal(min(values), fit$opt.lambda, tolerance = 1e-10))) {
      return(list(rotations = rotations, values = values))
    }
  }
  stop("this huge's RIC has a convention that the workbench does not know")
}

largest_rotated <- function(rows, rotations) {
  n <- nrow(rows)
  vapply(rotations, function(shift) {
    products <- crossprod(rows[(seq_len(n) + shift - 1) %% n + 1, , drop = FALSE], rows) / n
    max(0, abs(products[row(products) != col(products)]))
  }, 0)
}

plain_ric <- function(rows, replicates, state) {
  rotations <- draw_rotations(nrow(rows), replicates, state)
  list(rotations = rotations, values = largest_rotated(rows, rotations))
}

# For many samples, each argument has an entry for each.
chance_level <- function(freedom, tail, largest_unit, rows, shifts) {
  if (is.list(shifts)) return(mapply(chance_level, freedom, tail, largest_unit, rows, shifts))
  t <- qt(tail / 2, freedom, lower.tail = FALSE)
  level <- largest_unit * t / sqrt(freedom + t^2)
  if (is.null(rows)) return(level)
  lengths <- rowMeans(sweep(rows^2, 2, colMeans(rows^2), "/"))
  shuffled <- rows[order(round(lengths, 9))[order(sin(seq_along(lengths)^2))], , drop = FALSE]
  max(level, min(largest_rotated(shuffled, shifts)))
}
