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
