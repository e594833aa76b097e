# Runs someone's script in this process, and saves each watched call to `folder` as it happens,
# so that an error, a hang or a crash loses none of the earlier ones.

rebind <- function(name, value, holder) {
  unlockBinding(name, holder)
  assign(name, value, holder)
  lockBinding(name, holder)
}

# A rename is atomic, so a killed process leaves no half of a file.
save_whole <- function(value, path) {
  partial <- paste0(path, ".", Sys.getpid())
  saveRDS(value, partial, compress = FALSE)
  file.rename(partial, path)
}

on_load <- function(package, action) {
  if (isNamespaceLoaded(package)) action() else setHook(packageEvent(package, "onLoad"), action)
}

random_state <- function() {
  if (!exists(".Random.seed", globalenv(), inherits = FALSE)) set.seed(NULL)
  get(".Random.seed", globalenv())
}

# The innermost statement that is being run and has a source.
position <- function(run) {
  for (call in rev(sys.calls())) {
    statement <- attr(call, "srcref")
    file <- attr(statement, "srcfile")$filename
    if (length(file) && (startsWith(file, "chunk ") || file.exists(file))) {
      return(list(file = file, lines = statement[c(1, 3)], source = as.character(statement)[1]))
    }
  }
  readRDS(file.path(run$folder, "reached.rds"))
}

watch <- function(package, name, run) {
  holder <- asNamespace(package)
  original <- get0(name, holder, mode = "function", inherits = FALSE)
  if (is.null(original)) return()

  observe <- function(frame) {
    formal <- setdiff(names(formals(original)), "...")
    given <- formal[!vapply(formal, function(f) eval(call("missing", as.name(f)), frame), NA)]
    dots <- if ("..." %in% names(formals(original))) list(quote(...))
    forward <- as.call(c(list(as.name(name)), lapply(setNames(nm = given), as.name), dots))
    answer <- function() eval(forward, setNames(list(original), name), frame)
    if (run$busy) return(answer())

    # Arguments may hold watched calls and random draws of their own, so they go first.
    arguments <- c(mget(given, frame), if (length(dots)) eval(quote(list(...)), frame))
    run$count <- run$count + 1
    # Parallel workers share the folder, and the names sort into the order of the calls.
    label <- sprintf("call-%.6f-%d-%08d.rds", as.numeric(Sys.time()), Sys.getpid(), run$count)
    path <- file.path(run$folder, label)
    record <- list(
      package = package, name = name, version = unname(getNamespaceVersion(package)),
      arguments = arguments, position = position(run), state = random_state()
    )
    save_whole(record, path)
    run$busy <- TRUE
    on.exit(run$busy <- FALSE)
    outcome <- withCallingHandlers(
      withVisible(answer()),
      error = function(condition) save_whole(c(record, error = conditionMessage(condition)), path)
    )
    save_whole(c(record, list(result = outcome$value, finished = TRUE)), path)
    if (outcome$visible) outcome$value else invisible(outcome$value)
  }
  # The same formals give the same matching of positional and partial names.
  wrapper <- as.function(c(formals(original), bquote(.(observe)(base::environment()))), holder)
  rebind(name, wrapper, holder)
}

watch_all <- function(watched, run) {
  lapply(names(watched), function(package) {
    on_load(package, function(...) for (name in watched[[package]]) watch(package, name, run))
  })
}

# Forked workers inherit the watch. Any other R that the script starts gets it from its profile.
watch_workers <- function(watched, run) {
  saved <- file.path(run$folder, "watch.rds")
  saveRDS(function() invisible(watch_all(watched, run)), saved)
  profile <- file.path(run$folder, "profile.R")
  writeLines('readRDS(Sys.getenv("WORKBENCH_REPLAY_WATCH"))()', profile)
  Sys.setenv(R_PROFILE_USER = profile, WORKBENCH_REPLAY_WATCH = saved)
}

note <- function(text, run) {
  run$notes <- c(run$notes, list(list(position = position(run), text = text)))
  save_whole(run$notes, file.path(run$folder, "notes.rds"))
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
    tryCatch(real_setwd(dir), error = function(condition) {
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

# Like Rscript, run what comes before a syntax error, and then report it.
statements_of <- function(lines, file) {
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

chunk_option <- function(chunk, name, default) {
  options <- eval(str2lang(paste0("alist(", chunk$options, ")")))
  if (!is.null(options[[name]])) return(eval(options[[name]], globalenv()))
  chosen <- if (chunk$knitted && isNamespaceLoaded("knitr")) knitr::opts_chunk$get(name)
  if (is.null(chosen)) default else chosen
}

run_chunk <- function(chunk, file, run) {
  reach <- function(lines) {
    save_whole(list(file = file, lines = lines), file.path(run$folder, "reached.rds"))
  }
  reach(c(1L, 1L))
  if (chunk$knitted) {
    # knitr starts every chunk in the same folder.
    root <- if (isNamespaceLoaded("knitr")) knitr::opts_knit$get("root.dir")
    setwd(run$directory)
    if (!is.null(root)) setwd(root)
  }
  if (toupper(chunk_option(chunk, "engine", "R")) != "R") return()
  wanted <- chunk_option(chunk, "eval", TRUE)
  if (is.logical(wanted) && !isTRUE(wanted)) return()
  for (name in c("child", "ref.label", "code", "file")) {
    if (!is.null(chunk_option(chunk, name, NULL))) stop("the chunk option ", name, " is not supported")
  }
  forgiving <- isTRUE(chunk_option(chunk, "error", FALSE))
  fail <- function(condition) {
    if (!forgiving) stop(condition)
    note(paste("error=TRUE let the script go on after:", conditionMessage(condition)), run)
  }
  parsed <- statements_of(chunk$lines, file)
  steps <- seq_along(parsed$steps)
  for (step in steps[wanted]) {
    reach(attr(parsed$steps, "srcref")[[step]][c(1, 3)])
    evaluate <- function() {
      probe <- quote((function() base::sys.nframe())())
      if (!chunk$knitted) run$top <- withVisible(eval(probe, globalenv()))$value
      outcome <- withVisible(eval(parsed$steps[[step]], globalenv()))
      # From the workspace, where the script's own print methods are.
      if (outcome$visible) do.call(print, list(outcome$value), quote = TRUE, envir = globalenv())
    }
    if (forgiving) tryCatch(evaluate(), error = fail) else evaluate()
  }
  if (!is.null(parsed$problem)) {
    reach(rep(parsed$line, 2))
    fail(simpleError(parsed$problem))
  }
}

run_script <- function(chunks, front_matter, watched, directory, folder) {
  run <- list2env(list(folder = folder, directory = directory, count = 0, busy = FALSE))
  setwd(directory)
  disarm(run)
  watch_all(watched, run)
  watch_workers(watched, run)
  # knitr's own default is not the one that rendering uses.
  on_load("knitr", function(...) knitr::opts_chunk$set(error = FALSE))
  if (any(grepl("^params:", front_matter))) {
    assign("params", lapply(knitr::knit_params(front_matter), `[[`, "value"), globalenv())
  }
  for (index in seq_along(chunks)) run_chunk(chunks[[index]], paste("chunk", index), run)
  graphics.off()
  NULL
}
