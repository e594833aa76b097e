# The numbers in any R value, as rows of text and one long vector, which reach Python quickly.

not_data <- c("igraph", "ggplot", "trellis", "formula", "terms", "proc_time", "POSIXt", "difftime",
              "qr", "family", "histogram", "connection")

joined <- function(labels) paste(gsub("[\001-\037]", " ", enc2utf8(as.character(labels))), collapse = "\035")

# One node for each array and each list, with a list before its parts.
nodes_of <- function(value, key = "", depth = 0) {
  node <- function(kind, shape = NULL, labels = NULL, numbers = NULL) {
    axes <- if (length(labels)) paste(vapply(labels, joined, ""), collapse = "\034") else ""
    text <- paste(depth, kind, key, paste(shape, collapse = " "), axes, sep = "\037")
    list(list(text = text, numbers = numbers))
  }
  if (is.object(value)) {
    if (inherits(value, not_data)) return(NULL)
    if (inherits(value, "Matrix") && prod(dim(value)) <= 25e6) value <- Matrix::as.matrix(value)
    if (inherits(value, "dist")) value <- as.vector(value)
    if (is.factor(value)) {
      value <- suppressWarnings(as.numeric(levels(value)))[value]
      if (all(is.na(value))) return(NULL)
    }
    numeric <- function(column) (is.numeric(column) || is.logical(column)) && is.null(dim(column))
    if (is.data.frame(value) && length(value) && all(vapply(value, numeric, NA))) {
      rows <- if (is.character(attr(value, "row.names"))) rownames(value)
      return(node("table", dim(value), list(rows, names(value)), as.double(unlist(value, FALSE, FALSE))))
    }
  }
  bare <- if (is.atomic(value) || is.list(value)) unclass(value)
  if (is.numeric(bare) || is.logical(bare)) {
    if (!length(bare)) return(NULL)
    if (!is.null(dim(bare))) return(node("array", dim(bare), dimnames(bare), as.double(bare)))
    return(node("array", length(bare), if (!is.null(names(bare))) list(names(bare)), as.double(bare)))
  }
  if (!is.list(bare) || depth > 5 || length(bare) > 2000) return(NULL)
  labels <- if (is.null(names(bare))) character(length(bare)) else names(bare)
  named <- !is.na(labels) & nzchar(labels) & !duplicated(labels)
  keys <- ifelse(named, paste0("$", vapply(labels, joined, "")), seq_along(bare) - 1)
  parts <- lapply(seq_along(bare), function(i) nodes_of(bare[[i]], keys[i], depth + 1))
  if (!length(parts <- unlist(parts, recursive = FALSE))) return(NULL)
  fitted <- is.object(value) || any(c("call", "niter", "convergence") %in% labels)
  c(node(if (is.data.frame(value)) "table" else if (fitted) "fitted" else "list"), parts)
}
