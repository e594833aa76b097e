#' # Lab 5: The stock network
#'
#' Which stocks move together, once all the others are accounted for? The data are `stockdata` from
#' the package huge (Zhao, Liu, Roeder, Lafferty and Wasserman 2012): closing prices of 452 S&P 500
#' stocks on 1,258 trading days from 2003 to the start of 2008. No true graph is known. But each stock has a
#' sector, which the estimator never sees, and a good graph should find the sectors by itself.

library(glasso)
library(huge)
set.seed(5)
results <- list()

#' ## Returns are not normal
#'
#' Prices wander, so work with daily log returns. To keep the pictures legible, take the first twelve
#' stocks in each of five sectors. The prices are not adjusted for splits: a two-for-one split looks
#' like a fall of a half in one day, and that one day can be most of a stock's variance.

data(stockdata, envir = environment())
all_returns <- diff(log(stockdata$data))
colnames(all_returns) <- stockdata$info[, 1]
all_sectors <- stockdata$info[, 2]

five <- c("Consumer Staples", "Energy", "Financials", "Information Technology", "Utilities")
kept <- c(sapply(five, function(name) which(all_sectors == name)[1:12]))
returns <- all_returns[, kept]
sector <- all_sectors[kept]
n <- nrow(returns)
p <- ncol(returns)

stocks <- data.frame(
  ticker = colnames(returns),
  sector = sector,
  kurtosis = apply(returns, 2, function(r) mean((r - mean(r))^4) / mean((r - mean(r))^2)^2),
  jumps = colSums(abs(returns) > log(4 / 3)) # falls of a quarter, or rises of a third
)
cat(sum(stocks$jumps > 0), "of", p, "stocks jump; median kurtosis", median(stocks$kurtosis), "\n")

#' ## The nonparanormal transform
#'
#' Suppose only that some increasing function of each variable makes them jointly normal (Liu,
#' Lafferty and Wasserman 2009). Such functions do not change the graph, and ranks reveal them:
#'
#' - **normal scores** replace each value by Φ⁻¹(rank/n), with rank/n kept away from 0 and 1;
#' - the **skeptic** skips the functions, and estimates each correlation by 2 sin(πρ/6), where ρ is
#'   Spearman's.
#'
#' Either way, the day of a split is merely the worst day.

scores <- huge.npn(returns, npn.func = "truncation", verbose = FALSE)
correlations <- list(
  Pearson = cor(returns),
  `normal scores` = cor(scores),
  skeptic = huge.npn(unname(returns), npn.func = "skeptic", verbose = FALSE)
)
correlations <- lapply(correlations, unname)
inputs <- list(stocks = stocks, correlations = correlations, n = n)

par(mfrow = c(1, 2))
worst <- which.max(stocks$kurtosis)
qqnorm(returns[, worst], main = paste(stocks$ticker[worst], "returns"))
qqnorm(scores[, worst], main = "Its normal scores")

#' ## The network
#'
#' One λ would not be a fair comparison, since the three matrices have correlations of different
#' sizes. Give each the largest λ on a grid that yields at least 150 edges.

lambdas <- seq(0.7, 0.2, by = -0.01)
pairs <- upper.tri(diag(p))

precision_at <- function(R, lambda) {
  K <- glasso(R, lambda, penalize.diagonal = FALSE, thr = 1e-12)$wi
  (K + t(K)) / 2
}

graphs <- list()
for (kind in names(correlations)) {
  path <- lapply(lambdas, precision_at, R = correlations[[kind]])
  edges <- sapply(path, function(K) sum(K[pairs] != 0))
  K <- path[[which(edges >= 150)[1]]]
  graphs[[kind]] <- K != 0 & diag(p) == 0
  results[[paste0(kind, ": edges along the path")]] <- edges
  results[[paste0(kind, ": precision")]] <- K
}

# huge solves the problem with a penalised diagonal, to a fixed tolerance.
K <- huge(correlations$`normal scores`, lambda = 0.4, method = "glasso", verbose = FALSE)$icov[[1]]
results$`huge: precision` <- as.matrix(K + t(K)) / 2

#' ## By sector
#'
#' Count the edges between each pair of sectors. If edges ignored the sectors, the share that stay
#' within one would be 11/59, or 19%.

member <- outer(sector, five, "==")
for (kind in names(graphs)) {
  counts <- t(member) %*% graphs[[kind]] %*% member
  diag(counts) <- diag(counts) / 2
  results[[paste0(kind, ": edges by sector")]] <- counts
  results[[paste0(kind, ": degrees")]] <- rowSums(graphs[[kind]])
  cat(sprintf(
    "%-13s %d edges, %.0f%% within a sector, %d stocks with none\n", kind, sum(graphs[[kind]]) / 2,
    200 * sum(diag(counts)) / sum(graphs[[kind]]), sum(rowSums(graphs[[kind]]) == 0)
  ))
}

#' Under Pearson's correlation a split hides a stock from its own sector, and the energy stocks lose
#' most of their edges. After the transform nearly every edge stays within a sector. The tight
#' sectors then use up the 150 edges, so more stocks have none: consumer staples move together only
#' weakly.
#'
#' ## All 452 stocks
#'
#' The same steps take about a second on the whole market. The twin needs the returns themselves for
#' this part, so it runs only where R and huge are installed.

market <- cor(huge.npn(all_returns, npn.func = "truncation", verbose = FALSE))
graph <- glasso(market, 0.5, penalize.diagonal = FALSE)$wi != 0 & upper.tri(market)
within <- outer(all_sectors, all_sectors, "==")
cat(sprintf("All stocks: %d edges, %.0f%% within a sector\n", sum(graph), 100 * mean(within[graph])))

par(mfrow = c(1, 1))
by_sector <- order(all_sectors)
image((graph | t(graph))[by_sector, by_sector], col = 0:1, axes = FALSE, main = "Edges, by sector")

#' ## Exercises
#'
#' 1. Set each return beyond log(4/3) to zero, and refit with Pearson's correlation. How much of the
#'    transform's effect was due to those few days?
#' 2. Subtract each day's mean return from every stock. Which edges survive without the market?
#' 3. Fit the first and the second half of the days apart. How many edges do they share? What does
#'    that say about treating the days as independent draws from one law?
