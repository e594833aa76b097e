# Runs a lab's script, and hands back its lists `inputs` and `results`, and what it showed.

with_labels <- function(value) {
  if (is.data.frame(value)) return(list(kind = "frame", value = as.list(value)))
  if (is.list(value)) return(list(kind = "list", value = lapply(value, with_labels)))
  list(kind = "array", value = value, columns = if (length(dim(value)) == 2) colnames(value))
}

printed_by <- function(step, scope) {
  file <- tempfile()
  on.exit(unlink(file))
  utils::capture.output(file = file, {
    outcome <- withVisible(eval(step, scope))
    if (outcome$visible) do.call(print, list(outcome$value), quote = TRUE, envir = scope)
    invisible()
  })
  # A progress bar writes over its own line.
  text <- iconv(rawToChar(readBin(file, "raw", 1e5)), "UTF-8", "UTF-8", sub = "")
  sub(".*\r", "", strsplit(text, "\n")[[1]])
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
  dir.create(pictures <- tempfile())
  pages <- file.path(pictures, "%04d.png")
  if (capabilities("cairo")) png(pages, 760, 560, res = 90, type = "cairo") else pdf(NULL)
  on.exit({
    graphics.off()
    unlink(pictures, recursive = TRUE)
    setwd(folder)
    options(settings)
  })

  steps <- parse(text = code, keep.source = TRUE, encoding = "UTF-8")
  shown <- lapply(seq_along(steps), function(step) {
    line <- attr(steps, "srcref")[[step]][1]
    before <- list.files(pictures, full.names = TRUE)
    text <- tryCatch(printed_by(steps[[step]], scope), error = function(condition) {
      stop("line ", line, ": ", conditionMessage(condition), call. = FALSE)
    })
    list(line = line, text = text, plots = setdiff(list.files(pictures, full.names = TRUE), before))
  })
  # A page has a file from its first stroke on, but is written only when it is done.
  graphics.off()
  shown <- lapply(Filter(function(step) length(c(step$text, step$plots)), shown), function(step) {
    step$plots <- lapply(step$plots, function(page) as.integer(readBin(page, "raw", file.size(page))))
    step
  })
  named <- function(name) {
    found <- get0(name, scope, inherits = FALSE, ifnotfound = list())
    labels <- names(found)
    if (!is.list(found) || length(unique(labels[nzchar(labels)])) != length(found)) {
      stop("`", name, "` must be a list with a distinct name for every item", call. = FALSE)
    }
    lapply(found, with_labels)
  }
  list(inputs = named("inputs"), results = named("results"), seeds = seeds, shown = shown)
}

# A call of its own, so that records do not depend on where the lab is kept.
enter <- function(folder) invisible(is.null(options(lab.folder = folder)))
