# Tests of independence. `n` is one more than the scatter matrix's degrees of freedom.
# Tests of pairs come back in the order of the lower triangle, column by column.

each_pair <- function(columns, adjust, test) {
  found <- apply(utils::combn(length(columns), 2), 2, function(pair) test(columns[pair]))
  list(
    correlation = found[1, ], statistic = found[2, ], df = found[3, 1], p_value = found[4, ],
    adjusted_p_value = p.adjust(found[4, ], if (adjust == "bh") "BH" else adjust)
  )
}

pairs_stats <- function(rows, adjust) {
  each_pair(seq_len(ncol(rows)), adjust, function(pair) {
    test <- cor.test(rows[, pair[1]], rows[, pair[2]])
    c(test$estimate, test$statistic, test$parameter, test$p.value)
  })
}

# With `given` NULL, each pair is conditioned on all the other variables.
pairs_ggm <- function(covariance, n, tested, given, adjust) {
  correlation <- cov2cor(covariance)
  partial <- if (is.null(given)) ggm::parcor(correlation)
  each_pair(tested, adjust, function(pair) {
    r <- if (is.null(given)) partial[pair[1], pair[2]] else ggm::pcor(c(pair, given), correlation)
    test <- ggm::pcor.test(r, if (is.null(given)) length(tested) - 2 else length(given), n)
    c(r, test$tval, test$df, test$pvalue)
  })
}

chi_squared <- function(log_ratio, multiplier, df) {
  statistic <- multiplier * log_ratio
  list(
    log_ratio = log_ratio, statistic = statistic, df = df,
    p_value = pchisq(statistic, df, lower.tail = FALSE)
  )
}

mutual_psych <- function(covariance, n) {
  correlation <- cov2cor(covariance)
  test <- psych::cortest.bartlett(correlation, n)
  list(
    log_ratio = -as.numeric(determinant(correlation)$modulus),
    statistic = test$chisq, df = test$df, p_value = test$p.value
  )
}

blocks <- function(correlations, n, sizes) {
  chi_squared(-sum(log1p(-correlations^2)), n - 1 - (sum(sizes) + 1) / 2, prod(sizes))
}

concentration_graph <- function(correlation, graph, n, threshold) {
  adjacency <- graph + 0
  dimnames(correlation) <- dimnames(adjacency) <- rep(list(paste0("v", seq_len(nrow(graph)))), 2)
  fit <- ggm::fitConGraph(adjacency, correlation, n, tol = threshold)
  list(covariance = fit$Shat, deviance = fit$dev, df = fit$df)
}

# Bartlett's correction, by removing the missing edges one at a time from the complete graph.
corrected <- function(log_ratio, graph, n, df) {
  current <- diag(nrow(graph)) == 0
  missing <- which(!graph & upper.tri(graph), arr.ind = TRUE)
  shared <- numeric(nrow(missing))
  for (edge in seq_along(shared)) {
    ends <- missing[edge, ]
    shared[edge] <- sum(current[ends[1], ] & current[ends[2], ])
    current[ends, ends] <- FALSE
  }
  chi_squared(log_ratio, n - 5 / 2 - mean(shared), df)
}

# The same test where Bartlett's correction is not enough. `rows` is NULL for normal tails.
calibrated <- function(log_ratio, graph, n, df, by_moments, rows) {
  scaled <- if (is.null(rows)) log_ratio else log_ratio / mean(inflation(rows)[upper.tri(graph)])
  test <- if (by_moments) chi_squared(matched(scaled, graph, n - 1, df), 1, df) else corrected(scaled, graph, n, df)
  test$log_ratio <- log_ratio
  test
}

# A chi-squared value with the same tail as the log ratio has under a three-moment gamma law.
matched <- function(log_ratio, graph, freedom, df) {
  turn <- order(-colSums(graph))
  moments <- c(0, 0, 0)
  unjoined <- -sum(diag(graph %*% graph %*% graph)) / 6
  for (i in seq_along(turn)) {
    k <- sum(graph[turn[i], turn[seq_len(i - 1)]])
    moments <- moments + c(1, -1, 1) * (psigamma((freedom - k) / 2, 0:2) - psigamma((freedom - i + 1) / 2, 0:2))
    unjoined <- unjoined + choose(k, 2)
  }
  centre <- moments[1] + unjoined / (freedom - sum(graph) / 2 / nrow(graph))^2
  shape <- 4 * moments[2]^3 / moments[3]^2
  ratio <- 1 + (log_ratio - centre) / sqrt(moments[2] * shape)
  z <- (sign(ratio) * abs(ratio)^(1 / 3) - 1 + 1 / (9 * shape)) * sqrt(9 * shape)
  df * max(0, 1 - 2 / (9 * df) + z * sqrt(2 / (9 * df)))^3
}

inflation <- function(scores) {
  columns <- seq_len(ncol(scores))
  outer(columns, columns, Vectorize(function(i, j) {
    u <- scores[, i]
    v <- scores[, j]
    mean(u^2 * v^2) / (mean(u^2) * mean(v^2) + 2 * mean(u * v)^2)
  }))
}

# Tests of pairs, given their textbook statistics, that allow for the heavy tails of `rows`.
heavy_tailed_pairs <- function(rows, weights, statistic, df, adjust) {
  marginal <- inflation(rows)
  factors <- pmax(inflation(rows %*% weights), mean(marginal[upper.tri(marginal)]))
  statistic <- statistic / sqrt(factors[lower.tri(factors)])
  p_value <- 2 * pt(-abs(statistic), df)
  method <- if (adjust %in% c("bh", "by")) toupper(adjust) else adjust
  list(inflation = factors, statistic = statistic, p_value = p_value, adjusted_p_value = p.adjust(p_value, method))
}
