# Reads what capture.R saved, and repeats a saved call with other arguments.

described <- function(value) {
  if (inherits(value, "Matrix")) value <- Matrix::as.matrix(value)
  if (is.data.frame(value)) value <- data.matrix(value)
  if (is.list(value)) {
    return(list(kind = "list", class = class(value), value = lapply(unclass(value), described)))
  }
  if (!is.null(value) && (!is.atomic(value) || is.complex(value) || is.raw(value))) value <- NULL
  if (!is.matrix(value) || is.character(value)) return(list(kind = "vector", value = value))
  bare <- unclass(value)
  list(kind = "matrix", value = bare, columns = colnames(bare), symmetric = isSymmetric(bare))
}

read_saved <- function(path) described(readRDS(path))

repeat_call <- function(path, changes) {
  saved <- readRDS(path)
  arguments <- saved$arguments
  arguments[names(changes)] <- changes
  assign(".Random.seed", saved$state, globalenv())
  on.exit(RNGkind("default", "default", "default"))
  pdf(NULL)
  on.exit(dev.off(), add = TRUE)
  described(do.call(getExportedValue(saved$package, saved$name), arguments))
}
