# Centrality by qgraph and igraph, and the summaries of resampled networks.

# `networks` lists edges: the number of each one's network, its two ends and its strength.
matrices <- function(networks) {
  members <- split(seq_along(networks$network), factor(networks$network, seq_len(networks$count)))
  lapply(unname(members), function(at) {
    weights <- matrix(0, networks$p, networks$p)
    weights[cbind(networks$first[at], networks$second[at])] <- networks$strength[at]
    weights + t(weights)
  })
}

bridges <- function(weights, groups) {
  across <- outer(groups, groups, "!=")
  across[is.na(across)] <- FALSE
  lengths <- ifelse(weights > 0, 1 / weights, 0)
  graph <- igraph::graph_from_adjacency_matrix(lengths, "undirected", weighted = TRUE)
  distance <- igraph::distances(graph)
  reached <- across & is.finite(distance)
  passed <- igraph::with_igraph_opt(list(return.vs.es = FALSE), lapply(seq_along(groups), function(from) {
    to <- which(reached[from, ] & seq_along(groups) > from)
    paths <- if (length(to)) igraph::all_shortest_paths(graph, from, to)$res
    lapply(paths, function(path) path[-c(1, length(path))])
  }))
  found <- cbind(
    bridge_strength = rowSums(abs(weights) * across),
    bridge_expected_influence = rowSums(weights * across),
    bridge_closeness = rowSums(reached) / pmax(rowSums(ifelse(reached, distance, 0)), 1e-300),
    bridge_betweenness = tabulate(as.integer(unlist(passed)), length(groups))
  )
  found[is.na(groups), ] <- NA
  found
}

# qgraph's closeness within the first of the largest parts. centrality_auto, which chooses that part
# for itself, takes a dozen times as long, so it is asked about estimates and not about resamples.
within_largest <- function(lengths) {
  reached <- is.finite(lengths)
  inside <- reached[which.max(rowSums(reached)), ]
  ifelse(inside, 1 / rowSums(lengths[, inside, drop = FALSE]), NA)
}

measured <- function(weights, measures, groups, resampled = FALSE) {
  measures <- unlist(measures)
  found <- cbind(
    degree = rowSums(weights != 0), strength = 0, expected_influence = 0, closeness = 0,
    betweenness = 0, predictability = 0
  )
  if (any(weights != 0)) {
    own <- qgraph::centrality(weights)
    # It counts each pair of nodes twice.
    found[, 2:5] <- with(own, c(OutDegree, OutExpectedInfluence, Closeness, Betweenness / 2))
    if ("closeness" %in% measures && any(is.infinite(own$ShortestPathLengths))) {
      found[, "closeness"] <- if (resampled) {
        within_largest(own$ShortestPathLengths)
      } else {
        qgraph::centrality_auto(weights)$node.centrality$Closeness
      }
    }
    if ("predictability" %in% measures) {
      definite <- min(eigen(diag(nrow(weights)) - weights, TRUE, TRUE)$values) > 0
      found[, "predictability"] <- if (definite) qgraph::centrality(weights, R2 = TRUE)$R2 else NA
    }
  }
  if (any(startsWith(measures, "bridge"))) found <- cbind(found, bridges(weights, groups))
  unname(found[, measures, drop = FALSE])
}

centrality <- function(estimate, draws, measures, groups, level) {
  answer <- list(centrality = measured(matrices(estimate)[[1]], measures, groups))
  if (is.null(draws)) return(answer)
  each <- lapply(matrices(draws), function(weights) {
    found <- measured(weights, measures, groups, resampled = TRUE)
    found[is.na(found) & (unlist(measures) == "closeness")[col(found)]] <- 0
    found
  })
  each <- aperm(array(unlist(each), c(dim(answer$centrality), length(each))), c(3, 1, 2))
  bound <- function(chance) {
    apply(each, 2:3, function(x) if (anyNA(x)) NA_real_ else quantile(x, chance, names = FALSE))
  }
  c(answer, list(resampled = each, lower = bound((1 - level) / 2), upper = bound((1 + level) / 2)))
}

subsamples <- function(n, replicates, seed) {
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  sizes <- round((1 - seq(0.05, 0.75, length.out = 10)) * n)
  drawn <- sizes[sample(10, replicates, replace = TRUE)]
  lapply(drawn, function(size) sort(order(runif(n))[seq_len(size)]))
}

stability <- function(estimate, draws, sizes, n, measures, groups, threshold, level) {
  statistics <- function(weights, ...) {
    nodes <- measured(weights, measures, groups, ...)
    c(list(weights[upper.tri(weights)]), lapply(seq_along(measures), function(at) nodes[, at]))
  }
  varies <- function(x) length(x) > 1 && sd(x) > 1e-9 * max(abs(x))
  alike <- function(x, y) {
    y <- replace(y, is.na(y), 0)[!is.na(x)]
    x <- x[!is.na(x)]
    if (varies(x) && varies(y)) cor(x, y) else 0
  }
  whole <- statistics(matrices(estimate)[[1]])
  each <- lapply(matrices(draws), statistics, resampled = TRUE)
  correlations <- t(sapply(each, function(own) mapply(alike, whole, own)))
  dropped <- 1 - sizes / n
  largest <- apply(correlations, 2, function(x) {
    stable <- ave(x > threshold, sizes, FUN = function(ok) mean(ok) > level)
    max(0, dropped[dropped < min(dropped[!stable], 1)])
  })
  list(correlations = correlations, dropped = dropped, largest_drop = largest)
}

# Standard normal values for the gaps and the levels, drawn given any level and the rest of the row.
# `scaled` holds the other cells.
drawn_values <- function(own, scaled, ordinal, correlation) {
  share <- function(ties, less, otherwise) {
    found <- apply(own, 2, function(x) (rank(x, "keep", ties) - less) / sum(!is.na(x)))
    replace(found, is.na(found), otherwise)
  }
  below <- share("min", 1, 0)
  up_to <- share("max", 0, 1)
  unknown <- is.na(own) | ordinal[col(own)]
  low <- ifelse(unknown, qnorm(below), scaled)
  high <- ifelse(unknown, qnorm(up_to), scaled)
  latent <- ifelse(unknown, qnorm((below + up_to) / 2), scaled)
  for (j in rep(seq_along(ordinal), 10)) {
    slopes <- solve(correlation[-j, -j, drop = FALSE], correlation[-j, j])
    centre <- c(latent[, -j, drop = FALSE] %*% slopes)
    spread <- sqrt(1 - sum(slopes * correlation[-j, j]))
    first <- pnorm(low[, j], centre, spread)
    chance <- first + runif(nrow(own)) * (pnorm(high[, j], centre, spread) - first)
    drawn <- qnorm(pmin(pmax(chance, 1e-10), 1 - 1e-10), centre, spread)
    latent[, j] <- pmin(pmax(drawn, low[, j]), high[, j])
  }
  latent
}

# The gaps are filled, and the levels are cut at the thresholds of `everyone`.
completed <- function(own, moved, everyone, ordinal, correlation, centre) {
  spread <- sqrt(colMeans(sweep(moved, 2, centre)^2, na.rm = TRUE))
  latent <- drawn_values(own, scale(moved, centre, spread), ordinal, correlation)
  moved <- ifelse(is.na(own), t(t(latent) * spread + centre), moved)
  for (j in which(ordinal)) {
    counts <- table(everyone[, j][!is.na(everyone[, j])])
    cuts <- qnorm(head(cumsum(counts), -1) / sum(counts))
    moved[, j] <- sort(unique(everyone[, j]))[findInterval(latent[, j], cuts, left.open = TRUE) + 1]
  }
  moved
}

# The log odds of the second group, by logistic regression with a slight ridge.
log_odds <- function(rows, second, known_mean) {
  x <- sweep(rows, 2, if (is.null(known_mean)) colMeans(rows, na.rm = TRUE) else known_mean)
  x <- cbind(1, sweep(x, 2, sqrt(colMeans(x^2, na.rm = TRUE)), "/"))
  x[is.na(x)] <- 0
  slopes <- numeric(ncol(x))
  for (step in 1:25) {
    chance <- plogis(c(x %*% slopes))
    curvature <- crossprod(x, x * chance * (1 - chance)) + diag(0.1, ncol(x))
    slopes <- slopes + solve(curvature, c(crossprod(x, second - chance)) - 0.1 * slopes)
  }
  c(x %*% slopes)
}

permutations <- function(rows, second, count, paired, seed, by_ranks, rescale, known_mean, ordinal,
                         correlations, cases = seq_len(nrow(rows)), align = TRUE) {
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  members <- list(which(!second), which(second))
  odds <- if (align) numeric(nrow(rows)) else log_odds(rows, second, known_mean)
  splits <- lapply(seq_len(count), function(number) {
    if (paired) {
      swap <- runif(sum(second)) < plogis(odds[!second] - odds[second])
      list(ifelse(swap, members[[2]], members[[1]]), ifelse(swap, members[[1]], members[[2]]))
    } else {
      keys <- qlogis(runif(max(cases))) + c(rowsum(odds, cases))
      first <- which(cases %in% order(keys)[seq_along(unique(cases[!second]))])
      list(first, setdiff(seq_len(nrow(rows)), first))
    }
  })
  pooled <- rows
  for (group in if (align) 1:2) {
    own <- rows[members[[group]], , drop = FALSE]
    if (by_ranks) {
      moved <- apply(own, 2, function(x) (rank(x, "keep") - 0.5) / sum(!is.na(x)))
    } else {
      moved <- sweep(own, 2, if (is.null(known_mean)) colMeans(own, na.rm = TRUE) else known_mean)
      if (rescale) moved <- sweep(moved, 2, sqrt(colMeans(moved^2, na.rm = TRUE)), "/")
      if (!is.null(known_mean)) moved <- sweep(moved, 2, known_mean, "+")
    }
    if (by_ranks && anyNA(own)) {
      moved <- pnorm(drawn_values(own, qnorm(moved), ordinal, correlations[[group]]))
    } else if (any(ordinal) || anyNA(own)) {
      centre <- if (is.null(known_mean)) numeric(ncol(own)) else known_mean
      moved <- completed(own, moved, rows, ordinal, correlations[[group]], centre)
    }
    pooled[members[[group]], ] <- moved
  }
  list(pooled = pooled, splits = unlist(splits, recursive = FALSE))
}

comparison <- function(observed, draws, fitted, measures, groups, adjust) {
  contrast <- function(first, second, ...) {
    nodes <- lapply(list(first, second), function(weights) {
      found <- measured(weights, measures, groups, ...)
      replace(found, is.na(found), 0)
    })
    totals <- c(sum(abs(first)), sum(abs(second))) / 2
    list(edges = first - second, nodes = nodes[[1]] - nodes[[2]], totals = totals)
  }
  seen <- contrast(matrices(observed[[1]])[[1]], matrices(observed[[2]])[[1]])
  networks <- matrices(draws)
  usable <- which(colSums(matrix(fitted, 2)) == 2)
  null <- lapply(usable, function(k) contrast(networks[[2 * k - 1]], networks[[2 * k]], resampled = TRUE))
  p_value <- function(observed, statistic) {
    as_large <- lapply(null, function(each) abs(statistic(each)) >= abs(observed) - 1e-9)
    (1 + Reduce("+", as_large)) / (1 + length(null))
  }
  adjusted <- function(values) {
    if (adjust == "max") return(p_value(values(seen), function(each) max(abs(values(each)))))
    p.adjust(p_value(values(seen), values), sub("^(bh|by)$", "\\U\\1", adjust, perl = TRUE))
  }
  largest <- function(each) max(abs(each$edges))
  strength <- function(each) abs(diff(each$totals))
  lower <- lower.tri(seen$edges)
  by_edge <- replace(0 * seen$edges, lower, adjusted(function(each) each$edges[lower]))
  by_node <- sapply(seq_along(measures), function(at) adjusted(function(each) each$nodes[, at]))
  list(
    difference = seen$edges, structure = largest(seen), null_structure = sapply(null, largest),
    structure_p_value = p_value(largest(seen), largest), global_strengths = seen$totals,
    null_strength = sapply(null, strength), strength_p_value = p_value(strength(seen), strength),
    edge_p_value = p_value(seen$edges, function(each) each$edges),
    adjusted_edge_p_value = by_edge + t(by_edge) + diag(nrow(by_edge)),
    node_difference = seen$nodes, node_p_value = p_value(seen$nodes, function(each) each$nodes),
    adjusted_node_p_value = by_node
  )
}
