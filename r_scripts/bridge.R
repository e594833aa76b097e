# The worker's side of every call. Values arrive and leave as data; only scripts are source text.

scripts <- new.env()

# Looking up names from "package:stats" down skips whatever a call left in the workspace.
script_environment <- function(path) {
  if (is.null(scripts[[path]])) {
    shared <- list(encoded = encoded, plain = plain, rebind = rebind, tap = tap, files = files, compiled = compiled)
    loaded <- list2env(shared, parent = as.environment("package:stats"))
    run_file <- function(file) eval(parse(file, keep.source = FALSE, encoding = "UTF-8"), loaded)
    loaded$include <- function(name) run_file(file.path(dirname(dirname(path)), paste0(name, ".R")))
    run_file(path)
    scripts[[path]] <- loaded
  }
  scripts[[path]]
}

rebind <- function(name, value, holder) {
  unlockBinding(name, holder)
  assign(name, value, holder)
  lockBinding(name, holder)
}

# Have a package's function first call `action` with these of its arguments. With `around`, the
# action is also given the function's work to do. Arguments and dispatch stay as they were.
tap <- function(package, name, action, ..., around = FALSE) {
  home <- asNamespace(package)
  tapped <- get(name, home)
  added <- as.call(c(action, if (around) body(tapped), eval(substitute(alist(...)))))
  body(tapped) <- if (around) added else call("{", added, body(tapped))
  attached <- paste0("package:", package)
  holders <- c(home, if (attached %in% search()) as.environment(attached), .__S3MethodsTable__.)
  for (holder in holders) if (exists(name, holder, inherits = FALSE)) rebind(name, tapped, holder)
}

# The files that R touches. `read` holds those that existed, for records, which go stale with them.
# `on_touch` may be set to a function of a path and of whether it is about to be written.
files <- new.env()
files$watch <- function() {
  files$watch <- function() NULL
  busy <- FALSE
  touch <- function(paths, mode = "") {
    if (busy || !is.character(paths) || length(paths) != 1 || is.na(paths) || !nzchar(paths)) return()
    busy <<- TRUE
    on.exit(busy <<- FALSE)
    path <- try(path.expand(paths), silent = TRUE)
    if (inherits(path, "try-error") || nchar(path, "bytes") > 1000) return()
    if (!startsWith(path, "/")) path <- file.path(getwd(), path)
    if (any(startsWith(path, c(.libPaths(), R.home(), R.home("share"), "/dev/", "/proc/")))) return()
    writing <- grepl("[wa]", mode)
    if (writing) files$written <- union(files$written, path)
    own <- startsWith(path, dirname(tempdir())) || path %in% files$written
    if (!own && file.exists(path) && !dir.exists(path)) files$read <- union(files$read, path)
    if (!is.null(files$on_touch)) files$on_touch(path, writing)
  }
  for (name in c("file", "gzfile", "bzfile", "xzfile")) tap("base", name, touch, description, open)
  # Packages that read in compiled code still ask R to expand the path.
  tap("base", "path.expand", touch, path)
  tap("base", "parse", touch, if (is.null(text)) file)
  tap("grDevices", "checkIntFormat", touch, s, "w")
}

# The one codec for R's values, which r/objects.py reads. Any value becomes lists and bare vectors,
# and one with more to it travels under the name ".r".
encoded <- function(value) {
  tagged <- function(kind, bare, ...) list(.r = kind, value = bare, classes = oldClass(value), ...)
  if (inherits(value, "Matrix")) value <- Matrix::as.matrix(value)
  if (inherits(value, "POSIXlt")) value <- as.POSIXct(value)
  if (inherits(value, "difftime")) oldClass(value) <- c("difftime", units(value))
  if (is.null(value)) return(NULL)
  if (is.language(value) || is.function(value)) return(paste(deparse(value), collapse = "\n"))
  if (typeof(value) == "S4") {
    slots <- attributes(value)[names(attributes(value)) != "class"]
    return(tagged("list", unname(lapply(slots, encoded)), names = names(slots)))
  }
  if (is.list(value)) {
    bare <- as.list(unclass(value))
    parts <- unname(lapply(bare, encoded))
    if (is.null(names(bare))) return(parts)
    rows <- if (is.data.frame(value) && is.character(attr(value, "row.names"))) rownames(value)
    return(tagged("list", parts, names = names(bare), rows = rows))
  }
  if (!is.atomic(value)) return(paste0("<", typeof(value), ">"))
  axes <- if (is.null(dim(value))) list(names(value)) else unname(dimnames(value))
  if (is.factor(value) || is.character(value)) {
    if (is.null(attributes(value))) return(value)
    return(tagged("text", as.character(value), axes = axes, shape = dim(value), levels = levels(value)))
  }
  if (is.complex(value)) return(tagged("complex", Re(value), imaginary = Im(value), axes = axes))
  if (is.raw(value)) return(as.integer(value))
  bare <- unclass(value)
  if (is.null(unlist(axes)) && !inherits(value, c("Date", "POSIXct", "difftime"))) bare else tagged("array", bare, axes = axes)
}

# What crosses to Python: lists, and vectors with at most dimensions.
plain <- function(value) {
  if (is.null(value)) return(NULL)
  if (inherits(value, "Matrix")) value <- Matrix::as.matrix(value)
  if (is.factor(value)) value <- as.character(value)
  if (is.list(value)) return(lapply(unclass(value), plain))
  if (is.character(value)) return(enc2utf8(as.vector(value)))
  if (!is.numeric(unclass(value)) && !is.logical(value)) {
    stop("cannot return a value of type '", typeof(value), "' to Python", call. = FALSE)
  }
  flat <- as.vector(unclass(value))
  # Only doubles can carry NA to Python, where it is NaN.
  if (anyNA(flat)) flat <- as.double(flat)
  if (is.null(dim(value))) flat else array(flat, unname(dim(value)))
}

# In a handler, the package whose own code called stop(), also from C++. It is "" for an error that
# R itself raised, such as a subscript out of bounds.
stopping_package <- function() {
  functions <- lapply(seq_len(sys.nframe()), sys.function)
  stops <- which(vapply(functions, identical, NA, stop))
  homes <- vapply(functions[seq_len(max(stops, 0))], function(f) environmentName(topenv(environment(f))), "")
  utils::tail(c("", homes[homes != "base"]), 1)
}

# Compiling this file's functions would take longer than most calls do, so R's compiler is on only
# while a script works.
compiling <- compiler::enableJIT(0)
compiled <- function(work) {
  outside <- compiler::enableJIT(compiling)
  on.exit(compiling <<- compiler::enableJIT(outside))
  work
}

respond <- function(path, name, arguments, packages) {
  packages <- as.character(packages)
  present <- vapply(packages, function(p) suppressMessages(requireNamespace(p, quietly = TRUE)), NA)
  if (!all(present)) return(list(absent = packages[!present]))
  versions <- lapply(setNames(nm = packages), function(p) unname(getNamespaceVersion(p)))

  warned <- character()
  stopped_by <- ""
  outcome <- tryCatch(
    withCallingHandlers(
      {
        target <- get(name, script_environment(path), mode = "function", inherits = FALSE)
        files$read <- files$written <- NULL
        started <- Sys.time()
        running <- if (isTRUE(scripts[[path]]$chooses_what_to_compile)) identity else compiled
        value <- running(do.call(target, arguments))
        list(seconds = as.numeric(Sys.time() - started, units = "secs"), value = plain(value))
      },
      error = function(condition) {
        if (length(scripts[[path]]$may_decline)) stopped_by <<- stopping_package()
      },
      warning = function(condition) {
        warned <<- union(warned, conditionMessage(condition))
        tryInvokeRestart("muffleWarning")
      }
    ),
    error = function(condition) {
      reason <- conditionMessage(condition)
      if (!stopped_by %in% scripts[[path]]$may_decline) return(list(error = reason))
      list(seconds = 0, value = list(declined_by = stopped_by, reason = reason))
    }
  )
  # The user's own code needs no list of packages: it names them.
  words <- unlist(strsplit(as.character(arguments[["code"]]), "[^[:alnum:].]+"))
  for (named in setdiff(intersect(words, loadedNamespaces()), c(getOption("defaultPackages"), "base"))) {
    versions[[named]] <- unname(getNamespaceVersion(named))
  }
  versions <- c(R = as.character(getRversion()), versions)
  c(outcome, list(warnings = warned, versions = versions, read = files$read))
}

respond
