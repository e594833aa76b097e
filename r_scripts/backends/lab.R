# Runs a lab's script, and hands back its lists `inputs` and `results`.

with_labels <- function(value) {
  if (is.data.frame(value)) return(list(kind = "frame", value = as.list(value)))
  if (is.list(value)) return(list(kind = "list", value = lapply(value, with_labels)))
  list(kind = "array", value = value, columns = if (length(dim(value)) == 2) colnames(value))
}

run_lab <- function(code, full) {
  seeds <- integer()
  watcher <- new.env(parent = globalenv())
  watcher$set.seed <- function(seed, ...) {
    seeds <<- union(seeds, seed)
    base::set.seed(seed, ...)
  }
  scope <- new.env(parent = watcher)
  settings <- options(lab.full = full)
  folder <- setwd(getOption("lab.folder"))
  pdf(NULL)
  on.exit({
    graphics.off()
    setwd(folder)
    options(settings)
  })

  steps <- parse(text = code, keep.source = TRUE, encoding = "UTF-8")
  for (step in seq_along(steps)) {
    tryCatch(eval(steps[[step]], scope), error = function(condition) {
      line <- attr(steps, "srcref")[[step]][1]
      stop("line ", line, ": ", conditionMessage(condition), call. = FALSE)
    })
  }
  named <- function(name) {
    found <- get0(name, scope, inherits = FALSE, ifnotfound = list())
    labels <- names(found)
    if (!is.list(found) || length(unique(labels[nzchar(labels)])) != length(found)) {
      stop("`", name, "` must be a list with a distinct name for every item", call. = FALSE)
    }
    lapply(found, with_labels)
  }
  list(inputs = named("inputs"), results = named("results"), seeds = seeds)
}

# A call of its own, so that records do not depend on where the lab is kept.
enter <- function(folder) invisible(is.null(options(lab.folder = folder)))
