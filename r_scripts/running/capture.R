# Runs someone's script in this process as Rscript would, or a document as knitr would. What it
# reaches is saved to `folder` as it happens, so that an error, a hang or a crash loses nothing.

# R would take longer to compile an observer than to run a short script.
chooses_what_to_compile <- TRUE

# A rename is atomic, so a killed process leaves no half of a file.
save_whole <- function(value, path) {
  partial <- paste0(path, ".", Sys.getpid())
  saveRDS(value, partial, compress = FALSE)
  file.rename(partial, path)
}

# Python reads these logs while the script runs.
log_row <- function(fields, name, folder) {
  row <- paste(gsub("[\t\r\n]", " ", fields, useBytes = TRUE), collapse = "\t")
  cat(row, "\n", sep = "", file = file.path(folder, name), append = TRUE)
}

on_load <- function(package, action) {
  if (isNamespaceLoaded(package)) action() else setHook(packageEvent(package, "onLoad"), action)
}

random_state <- function() {
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) set.seed(NULL)
  get(".Random.seed", globalenv())
}

# The statements that are being run and have a source, from the innermost to the top level.
positions <- function(run) {
  found <- list()
  for (call in rev(sys.calls())) {
    statement <- attr(call, "srcref")
    file <- attr(statement, "srcfile")$filename
    if (length(file) && (startsWith(file, "chunk ") || file.exists(file))) {
      found[[length(found) + 1]] <- position_of(statement, file)
    }
  }
  # Another R that the script started learns the line from the folder.
  c(found, list(if (is.null(run$at)) readRDS(file.path(run$folder, "reached.rds"))$at else run$at))
}

position_of <- function(statement, file) {
  list(file = file, lines = statement[c(1, 3)], statement = statement)
}

with_source <- function(position) {
  source <- if (!is.null(position$statement)) as.character(position$statement)[1]
  list(file = position$file, lines = position$lines, source = c(source, position$source, "")[1])
}

reach <- function(position, run) {
  run$at <- position
  at <- with_source(position)
  save_whole(list(at = at), file.path(run$folder, "reached.rds"))
  log_row(c(at$file, at$lines, at$source), "reached", run$folder)
}

note <- function(text, run, failed = FALSE) {
  at <- with_source(positions(run)[[1]])
  log_row(c(at$file, at$lines, at$source, failed, text), "notes", run$folder)
  invisible(NULL)
}

# Stand-ins for what cannot or should not happen away from the author's desk.
disarm <- function(run) {
  skipping <- function(name) {
    text <- paste0(name, "() was skipped.")
    function(...) note(text, run)
  }
  no_window <- function(...) grDevices::pdf(NULL)
  real_setwd <- base::setwd
  stay_if_absent <- function(dir) {
    # A folder that the script names in full has its copy too.
    in_copy <- function(path) if (startsWith(path, "/") && dir.exists(copied <- paste0(run$mirror, path))) copied else path
    tryCatch(real_setwd(in_copy(path.expand(dir))), error = function(condition) {
      note("setwd() names no folder on this machine; the script stayed where it was.", run)
      invisible(getwd())
    })
  }
  replace <- function(package, name, value) {
    # A hook runs long after the loop that set it has moved on.
    force(list(package, name, value))
    on_load(package, function(...) {
      attached <- paste0("package:", package)
      holders <- c(asNamespace(package), if (attached %in% search()) as.environment(attached))
      for (holder in holders) if (exists(name, holder, inherits = FALSE)) rebind(name, value, holder)
    })
  }

  options(device = no_window, keep.source = TRUE)
  windows <- c("X11", "x11", "quartz", "windows", "win.graph")
  for (name in windows) replace("grDevices", name, no_window)
  list2env(sapply(windows, function(name) no_window), as.environment("Autoloads"))
  replace("base", "setwd", stay_if_absent)
  # With sys.nframe() == 0 a script asks whether it is the main program.
  frames <- function() if (identical(base::sys.nframe(), run$top)) 0L else base::sys.nframe() - 1L
  assign("sys.nframe", frames, as.environment("Autoloads"))
  skipped <- list(
    utils = c("install.packages", "update.packages", "remove.packages", "View", "chooseCRANmirror"),
    remotes = "install_github", devtools = "install_github", BiocManager = "install"
  )
  for (package in names(skipped)) {
    for (name in skipped[[package]]) replace(package, name, skipping(name))
  }
}

# The script runs in a copy of its folder. A write that would still reach the user's own files is
# noted with what the file held, so that Python can put that back.
guard <- function(path, run) {
  real <- file.path(normalizePath(dirname(path), mustWork = FALSE), basename(path))
  if (file.exists(real)) real <- normalizePath(real)
  ours <- startsWith(path, run$mirror) || startsWith(real, paste0(run$original, "/"))
  if (!ours || startsWith(real, dirname(run$mirror)) || real %in% run$guarded) return()
  run$guarded <- c(run$guarded, real)
  kept <- tempfile("kept", dirname(run$mirror))
  if (file.exists(real)) file.copy(real, kept, copy.date = TRUE)
  log_row(c(real, kept), "journal", dirname(run$mirror))
}

# Like Rscript, run what comes before a syntax error, and then report it.
parse_lines <- function(lines, file) {
  read <- function(count) {
    kept <- lines[seq_len(count)]
    parse(text = kept, srcfile = srcfilecopy(file, kept), keep.source = TRUE, encoding = "UTF-8")
  }
  tryCatch(list(steps = read(length(lines))), error = function(condition) {
    message <- strsplit(conditionMessage(condition), "\n")[[1]][1]
    found <- regmatches(message, regexec(":([0-9]+):[0-9]+: (.*)", message))[[1]]
    line <- min(as.integer(found[2]), length(lines), na.rm = TRUE)
    count <- line - 1
    while (is.null(steps <- tryCatch(read(count), error = function(condition) NULL))) {
      count <- count - 1
    }
    list(steps = steps, line = line, problem = if (length(found)) found[3] else message)
  })
}

# `forgiving` is the document's own error=TRUE. Returns the last value.
run_lines <- function(lines, file, run, forgiving = FALSE, printing = TRUE) {
  fail <- function(condition) {
    reason <- if (forgiving) "error=TRUE" else "--keep-going"
    note(paste(reason, "let the script go on after:", conditionMessage(condition)), run, !forgiving)
  }
  attempt <- function(step) if (forgiving || run$keep_going) tryCatch(step, error = fail) else step
  parsed <- parse_lines(lines, file)
  run$observer$read(parsed$steps, file)
  value <- NULL
  for (step in seq_along(parsed$steps)) {
    statement <- attr(parsed$steps, "srcref")[[step]]
    reach(position_of(statement, file), run)
    evaluate <- function() {
      probe <- quote((function() base::sys.nframe())())
      if (!run$knitted) run$top <- compiled(withVisible(eval(probe, globalenv())))$value
      code <- run$observer$before(parsed$steps[[step]], statement)
      on.exit(run$observer$after())
      outcome <- compiled(withVisible(eval(code, globalenv())))
      if (outcome$visible) run$observer$visible(outcome$value, printing)
      outcome$value
    }
    value <- attempt(evaluate())
  }
  if (!is.null(parsed$problem)) {
    reach(list(file = file, lines = rep(parsed$line, 2), source = lines[parsed$line]), run)
    # The rest of a script cannot be read, but a document has its next chunk.
    if (run$knitted) attempt(stop(parsed$problem, call. = FALSE)) else stop(parsed$problem)
  }
  value
}

read_text <- function(path) readLines(path, warn = FALSE, encoding = "UTF-8")

bare <- function(text) gsub("^[[:space:]>]+|[[:space:]]+$", "", text)

numbered <- function(text, file) {
  data.frame(text = text, file = rep(file, length(text)), line = seq_along(text))
}

# Quarto puts the included files in before knitr sees the document.
with_includes <- function(rows, depth = 0) {
  if (depth > 20) stop("the included files include each other")
  pattern <- "^\\s*\\{\\{<\\s*include\\s+[\"']?(.*?)[\"']?\\s*>\\}\\}\\s*$"
  for (at in rev(grep(pattern, rows$text, perl = TRUE))) {
    path <- sub(pattern, "\\1", rows$text[at], perl = TRUE)
    if (!file.exists(path)) stop("the included file ", path, " does not exist")
    included <- with_includes(numbered(read_text(path), normalizePath(path)), depth + 1)
    rows <- rbind(rows[seq_len(at - 1), ], included, rows[-seq_len(at), ])
  }
  rows
}

# knitr hands over a chunk's code without its place, so each stretch is looked up in the sources.
# Among equal stretches it is the next whole chunk. Lines that are in no source follow the last.
place_code <- function(code, run) {
  text <- bare(run$rows$text)
  wanted <- bare(code)
  opens <- c(FALSE, grepl("^(```+\\s*\\{|<<.*>>=|#\\||## ----)", text))
  closes <- c(grepl("^(```+$|@)", text), TRUE)
  found <- integer()
  while ((done <- length(found)) < length(code)) {
    starts <- which(text == wanted[done + 1])
    left <- seq_len(length(code) - done)
    spans <- vapply(starts, function(start) {
      sum(cumprod((text[start + left - 1] == wanted[done + left]) %in% TRUE))
    }, 0)
    here <- run$rows$file[starts] %in% run$rows$file[run$cursor[[run$input]] + 0:1]
    later <- starts > run$cursor[[run$input]]
    best <- which.max(16 * spans + 8 * closes[starts + spans] + 4 * opens[starts] + 2 * later + here)
    found <- c(found, if (length(best)) starts[best] + seq_len(spans[best]) - 1 else NA)
  }
  found
}

# Runs code whose lines are the rows `found`, under the line numbers of their own files.
run_placed <- function(code, found, run, ...) {
  found[is.na(found)] <- max(run$cursor[[run$input]], 1)
  file <- run$rows$file[found]
  line <- run$rows$line[found]
  pieces <- split(seq_along(code), cumsum(c(TRUE, file[-1] != file[-length(file)] | diff(line) != 1)))
  whole <- function(at) !inherits(try(parse(text = code[at]), silent = TRUE), "try-error")
  held <- value <- NULL
  for (at in pieces) {
    held <- c(held, at)
    if (max(at) < length(code) && !whole(held)) next
    value <- run_lines(c(character(line[held[1]] - 1), code[held]), file[held[1]], run, ...)
    held <- NULL
  }
  value
}

# Follows knitr into a child document, and learns of the R files that a source names.
follow_input <- function(run) {
  run$input <- c(knitr::current_input(dir = TRUE), run$input)[1]
  if (!is.null(run$cursor[[run$input]])) return()
  run$cursor[[run$input]] <- if (length(run$cursor)) nrow(run$rows) else 0
  if (length(run$cursor) > 1 && file.exists(run$input)) {
    run$rows <- rbind(run$rows, numbered(read_text(run$input), run$input))
  }
  named <- regmatches(run$rows$text, gregexpr("[^\"' ]+\\.[Rr]\\b", run$rows$text))
  for (path in setdiff(normalizePath(Filter(file.exists, as.character(unlist(named)))), run$rows$file)) {
    if (!dir.exists(path)) run$rows <- rbind(run$rows, numbered(read_text(path), path))
  }
}

# The options of a Quarto project, and then those of the document.
quarto_options <- function(front_matter) {
  folder <- getwd()
  while (!file.exists(project <- file.path(folder, "_quarto.yml")) && dirname(folder) != folder) {
    folder <- dirname(folder)
  }
  texts <- c(lapply(Filter(file.exists, c(project, "_metadata.yml")), read_text),
             list(front_matter[-c(1, length(front_matter))]))
  for (text in texts) {
    settings <- yaml::yaml.load(paste(text, collapse = "\n"))
    format <- if (is.list(settings[["format"]])) settings[["format"]][[1]]
    for (level in Filter(is.list, list(settings, format))) {
      execute <- if (is.list(level[["execute"]])) level[["execute"]]
      chosen <- c(level, execute)
      for (name in c("eval", "error", "include")) {
        given <- chosen[names(chosen) == name]
        if (length(given)) knitr::opts_chunk$set(given[length(given)])
      }
      if (isFALSE(execute$enabled) || isFALSE(level[["execute"]])) knitr::opts_chunk$set(eval = FALSE)
      own <- if (is.list(level[["knitr"]])) level[["knitr"]]
      if (length(own$opts_chunk)) knitr::opts_chunk$set(own$opts_chunk)
      if (length(own$opts_knit)) knitr::opts_knit$set(own$opts_knit)
    }
  }
}

# knitr decides what runs, and this file runs it. Nothing is rendered or cached.
run_document <- function(lines, name, front_matter, run) {
  loadNamespace("knitr")
  kind <- tolower(tools::file_ext(name))
  run$rows <- numbered(lines, "chunk 1")
  run$cursor <- list()
  # knitr's own default is not the one that rendering uses.
  knitr::opts_chunk$set(error = FALSE)
  if (kind != "rnw") knitr::opts_knit$set(rmarkdown.pandoc.to = "html")
  if (any(grepl("^params:", front_matter))) {
    assign("params", lapply(knitr::knit_params(front_matter), `[[`, "value"), globalenv())
  }
  if (kind == "qmd") {
    quarto_options(front_matter)
    run$rows <- with_includes(run$rows)
    lines <- gsub("(?<!`)`\\{r\\} ", "`r ", run$rows$text, perl = TRUE)
  }
  sweave <- "\\\\Sweave(Opts|Input)|^<<.*=\\s*(hide|tex|verbatim|true|false|True|False)\\s*[,>]"
  if (kind == "rnw" && any(grepl(sweave, lines))) {
    lines <- suppressMessages(knitr::Sweave2knitr(text = lines))
  }
  if (kind == "rnw") knitr::pat_rnw() else knitr::pat_md()

  # This hook sees every chunk, also one that is turned off.
  knitr::opts_hooks$set(engine = function(options) {
    follow_input(run)
    run$found <- place_code(options$code, run)
    cursor <- run$cursor[[run$input]]
    own <- run$found[which(run$found > cursor & run$rows$file[run$found] == run$rows$file[cursor + 1] |
                             run$found > cursor & kind == "qmd")]
    if (length(own) && is.null(options$ref.label)) run$cursor[[run$input]] <- max(own)
    if (!is.na(first <- run$found[1]) && !isFALSE(options$eval)) {
      reach(list(file = run$rows$file[first], lines = rep(run$rows$line[first], 2)), run)
    }
    utils::modifyList(options, list(cache = FALSE, tidy = FALSE, dev = "pdf", dev.args = NULL))
  })
  knitr::knit_hooks$set(
    evaluate = function(code, ..., stop_on_error = 2) {
      code <- unlist(strsplit(paste0(code, "\n"), "\n", fixed = TRUE))
      found <- if (length(code) == length(run$found)) run$found else place_code(code, run)
      run_placed(code, found, run, forgiving = stop_on_error < 2)
      # knitr closes each chunk's device.
      run$observer$chunk_ended()
      list()
    },
    evaluate.inline = function(code, envir) {
      follow_input(run)
      code <- strsplit(code, "\n", fixed = TRUE)[[1]]
      inline <- grepl("`r[ #]|`\\{r\\}|\\\\Sexpr", run$rows$text)
      holding <- which(inline & grepl(trimws(code[1]), run$rows$text, fixed = TRUE))
      start <- c(holding[holding > run$cursor[[run$input]]], holding, NA)[1]
      run_placed(code, pmin(start + seq_along(code) - 1, nrow(run$rows)), run, printing = FALSE)
      ""
    }
  )
  if (run$keep_going) {
    knitr::knit_engines$set(lapply(knitr::knit_engines$get(), function(engine) function(options) {
      tryCatch(engine(options), error = function(condition) {
        note(paste("--keep-going let the script go on after:", conditionMessage(condition)), run, TRUE)
        ""
      })
    }))
  }
  output <- file.path(run$folder, "knitted")
  knitr::knit(file.path(getwd(), name), output, text = lines, quiet = TRUE, envir = globalenv())
}

# From the workspace, where the script's own print methods are.
print_visible <- function(value, printing = TRUE) {
  if (printing) do.call(base::print, list(value), quote = TRUE, envir = globalenv())
}

# `script` is what scripts/running/r_process.py sends. Each of its chunks is a script, a notebook's
# cell, or a whole document with its file name as `options`. `observer` may hold `start(run)`,
# `read(steps, file)`, `before(step, statement)`, `visible(value, printing)`, `after()`,
# `touched(path, writing)` and `finish()`.
run_script <- function(script, observer) {
  idle <- function(...) NULL
  unwatched <- list(
    start = idle, read = idle, before = function(step, statement) step, visible = print_visible,
    after = idle, touched = idle, chunk_ended = idle, finish = idle
  )
  run <- list2env(script[c("folder", "mirror", "original", "keep_going")])
  run$observer <- utils::modifyList(unwatched, observer)
  chunks <- script$chunks
  front_matter <- script$front_matter
  setwd(script$directory)
  files$watch()
  files$on_touch <- function(path, writing) {
    if (startsWith(path, run$folder)) return()
    if (writing) guard(path, run)
    run$observer$touched(path, writing)
  }
  finish <- function() {
    for (path in files$read) log_row(path, "read", run$folder)
    run$observer$finish()
  }
  on.exit(finish())
  disarm(run)
  run$observer$start(run)
  for (index in seq_along(chunks)) {
    chunk <- chunks[[index]]
    file <- paste("chunk", index)
    run$knitted <- chunk$knitted
    reach(list(file = file, lines = c(1L, 1L)), run)
    if (run$knitted) {
      run_document(chunk$lines, chunk$options, front_matter, run)
    } else {
      run_lines(chunk$lines, file, run)
    }
  }
  on.exit()
  finish()
  graphics.off()
  NULL
}
