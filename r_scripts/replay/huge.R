# Reruns of huge on the very input of a saved call, so that it guesses the input's role as before.

saved_input <- function(path) {
  arguments <- readRDS(path)$arguments
  if (is.null(arguments[["est"]])) arguments[["x"]] else arguments[["est"]]$data
}

# huge has no tolerance to set, but each repeat of a penalty resumes from the answer to the last.
solve_path <- function(path, method, penalties, repeats, settings) {
  solver <- getExportedValue("huge", paste0("huge.", method))
  fixed <- list(saved_input(path), lambda = rep(penalties, each = repeats), verbose = FALSE)
  fit <- do.call(solver, c(fixed, settings))
  # Its graphical lasso walks the penalties from last to first.
  kept <- seq_along(penalties) * repeats - if (method == "glasso") repeats - 1 else 0
  parts <- fit[intersect(c("path", "beta", "icov", "cov", "loglik"), names(fit))]
  lapply(parts, function(part) if (is.list(part)) lapply(part[kept], Matrix::as.matrix) else part[kept])
}
