# What a reader takes from an R value: one small adapter for each kind of fit. An adapter gives the
# main parts, which a port must have, and then those that it may have.

fit_of <- function(main, others = list()) {
  kept <- function(parts) Filter(function(part) length(part) > 0, lapply(parts, numbers_in, 1))
  structure(list(main = kept(main), others = kept(others)), class = "reported")
}

# The columns of a table of tests, under the names that Python's adapters use.
tested <- function(table, main, others = list()) {
  patterns <- c(
    coefficients = "^(estimate|coef|value)$", std_error = "^(std|s\\.?e\\b)",
    statistic = "^([tzf]|approx f|chisq|lrt|lr chisq|wald)( ?value)?$|^statistic$",
    p_value = "^(pr\\(|p$|p[.-]val)"
  )
  table <- as.matrix(as.data.frame(unclass(table), rownames(table), check.names = FALSE))
  found <- vapply(patterns, function(p) grep(p, tolower(colnames(table)))[1], 0L)
  column <- function(j) stats::na.omit(setNames(table[, j], trimws(rownames(table))))
  parts <- lapply(found[!is.na(found)], column)
  if (!length(parts)) return(NULL)
  rest <- setdiff(seq_len(ncol(table)), found)
  fit_of(parts[names(parts) %in% main], c(
    parts[!names(parts) %in% main], lapply(setNames(rest, colnames(table)[rest]), column), others
  ))
}

essential <- c("coefficients", "std_error", "p_value")

summarised_model <- function(x) {
  tested(x$coefficients, essential, list(
    r_squared = x[["r.squared"]], adj_r_squared = x[["adj.r.squared"]], sigma = x[["sigma"]],
    f_statistic = unname(x[["fstatistic"]][1]), deviance = x[["deviance"]]
  ))
}

adapters <- list(
  htest = function(x) fit_of(
    list(p_value = x$p.value, statistic = unname(x$statistic)),
    list(parameter = x$parameter, estimate = x$estimate, interval = as.vector(x$conf.int))
  ),
  pairwise.htest = function(x) fit_of(list(p_value = as.vector(stats::na.omit(c(x$p.value))))),
  anova = function(x) tested(x, c("statistic", "p_value")),
  summary.aov = function(x) if (length(x) == 1) tested(x[[1]], c("statistic", "p_value")),
  summary.manova = function(x) tested(x$stats, c("statistic", "p_value")),
  coeftest = function(x) tested(x, essential),
  summary.prcomp = function(x) {
    share <- x$sdev^2 / sum(x$sdev^2)
    fit_of(list(sdev = x$sdev), list(share = share, cumulative = cumsum(share)))
  },
  prcomp = function(x) fit_of(x[c("sdev", "rotation")], list(scores = x$x)),
  princomp = function(x) fit_of(x["sdev"], list(rotation = unclass(x$loadings), scores = x$scores)),
  factanal = function(x) fit_of(x["uniquenesses"], list(loadings = unclass(x$loadings))),
  lda = function(x) fit_of(x[c("means", "scaling")], x["prior"]),
  qda = function(x) fit_of(x["means"], x["prior"]),
  kmeans = function(x) fit_of(x["centers"], list(inertia = x$tot.withinss)),
  eigen = function(x) fit_of(x[c("values", "vectors")]),
  rpart = function(x) {
    inner <- x$frame[x$frame$var != "<leaf>", ]
    first <- cumsum(c(1, 1 + inner$ncompete + inner$nsurrogate))[seq_len(nrow(inner))]
    fit_of(list(thresholds = sort(unname(x$splits[first, "index"][abs(x$splits[first, "ncat"]) == 1]))))
  },
  hclust = function(x) fit_of(x["height"]),
  density = function(x) fit_of(x["bw"]),
  histogram = function(x) fit_of(x["counts"], x[c("density", "breaks")]),
  huge = function(x) fit_of(x[if (is.null(x$icov)) "path" else "icov"], x["lambda"]),
  select = function(x) fit_of(x["refit"], x[c("opt.lambda", "opt.icov")]),
  glmnet = function(x) fit_of(x["beta"], x[c("a0", "lambda")]),
  logLik = as.vector,
  dist = as.vector,
  loadings = unclass,
  ftable = as.matrix
)

# Only where the fit holds what they need, since other models' come from a bootstrap or a refit.
standard_errors <- function(x) {
  if (!any(c("qr", "vcov", "cov.unscaled") %in% names(x))) return(x[["std.error"]])
  tryCatch(c(stats::na.omit(sqrt(diag(stats::vcov(x))))), error = function(condition) NULL)
}

# A list that some function made, or NULL if it is of no known kind.
adapted <- function(x) {
  for (class in intersect(class(x), names(adapters))) return(adapters[[class]](x))
  if (!is.list(x) || is.data.frame(x)) return(NULL)
  if (all(c("wi", "errflag") %in% names(x))) return(fit_of(x["wi"], x["w"]))
  if (all(c("par", "convergence") %in% names(x))) return(fit_of(x["par"], list(value = x[["value"]])))
  if (!is.object(x)) return(NULL)
  if (is.matrix(x[["coefficients"]]) && !is.null(found <- summarised_model(x))) return(found)
  tables <- if (any(startsWith(class(x), "summary"))) Filter(is.matrix, unclass(x))
  for (table in tables) if ("p_value" %in% names((found <- tested(table, essential))$main)) return(found)
  if (!is.numeric(estimates <- stats::coef(x))) return(NULL)
  fit_of(
    list(coefficients = if (is.matrix(estimates)) estimates else estimates[!is.na(estimates)]),
    list(std_error = standard_errors(x), residuals = unname(x[["residuals"]]))
  )
}

# An array too large to send is known by a few numbers that its layout does not change.
digest_of <- function(x) {
  starts <- seq(1, length(x), by = 1e6)
  sums <- rowSums(vapply(starts, function(start) {
    part <- as.double(x[start:min(start + 1e6 - 1, length(x))])
    c(sum(part, na.rm = TRUE), sum(part^2, na.rm = TRUE))
  }, numeric(2)))
  structure(list(size = length(x), sums = sums), class = "digest")
}

table_numbers <- function(x) {
  rows <- if (is.character(attr(x, "row.names"))) rownames(x)
  keys <- Filter(function(column) is.character(column) || is.factor(column), as.list(x))
  if (is.null(rows) && length(keys) && nrow(x) <= 1000) {
    rows <- as.character(keys[[1]])
    if (anyDuplicated(rows) || anyNA(rows)) rows <- NULL
  }
  columns <- Filter(Negate(is.null), lapply(as.list(x), function(column) numbers_in(unname(column), 1)))
  if (!length(columns)) return(NULL)
  structure(columns, class = "data.frame", row.names = if (is.null(rows)) .set_row_names(nrow(x)) else rows)
}

# The numbers in any value, with their labels, or NULL if it has none.
numbers_in <- function(x, depth = 0) {
  if (inherits(x, c("reported", "digest"))) return(x)
  if (is.object(x) || is.list(x)) {
    if (inherits(x, c("ggplot", "trellis", "igraph", "POSIXt", "Date", "difftime", "proc_time"))) return(NULL)
    if (inherits(x, "Matrix")) x <- if (prod(dim(x)) <= 25e6) Matrix::as.matrix(x)
    found <- tryCatch(suppressWarnings(adapted(x)), error = function(condition) NULL)
    if (!is.null(found)) return(numbers_in(found, depth))
    if (is.factor(x)) x <- suppressWarnings(as.numeric(levels(x)))[x]
    if (is.data.frame(x)) return(table_numbers(x))
  }
  if (is.atomic(x) && typeof(x) %in% c("double", "integer", "logical", "complex")) {
    if (length(x) > limits$entries) return(digest_of(x))
    if (!length(x) || all(is.na(x))) return(NULL)
    if (length(x) > 1e5 && is.null(dim(x))) return(as.vector(x))
    attributes(x) <- attributes(x)[intersect(names(attributes(x)), c("dim", "dimnames", "names"))]
    return(x)
  }
  if (!is.list(x) || depth > 4 || length(x) > 2000) return(NULL)
  parts <- Filter(Negate(is.null), lapply(as.list(unclass(x)), numbers_in, depth + 1))
  if (!length(parts)) return(NULL)
  if (is.object(x) || "call" %in% names(x)) fit_of(list(), parts) else parts
}
