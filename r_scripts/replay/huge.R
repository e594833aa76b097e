# Reruns of huge on the very input of a saved call, so that it guesses the input's role as before.

saved_input <- function(path, solver) {
  arguments <- readRDS(path)$arguments
  est <- arguments[["est"]]
  given <- if (is.null(est)) arguments else list(x = est$data, input.type = "data")
  given[intersect(intersect(c("x", "input.type"), names(given)), names(formals(solver)))]
}

# huge has no tolerance to set, but each repeat of a penalty resumes from the answer to the last.
solve_path <- function(path, method, penalties, repeats, settings) {
  solver <- getExportedValue("huge", paste0("huge.", method))
  fixed <- list(lambda = rep(penalties, each = repeats), verbose = FALSE)
  fit <- do.call(solver, c(saved_input(path, solver), fixed, settings))
  # Its graphical lasso walks the penalties from last to first.
  kept <- seq_along(penalties) * repeats - if (method == "glasso") repeats - 1 else 0
  parts <- fit[intersect(c("path", "beta", "icov", "cov", "loglik"), names(fit))]
  lapply(parts, function(part) if (is.list(part)) lapply(part[kept], Matrix::as.matrix) else part[kept])
}
