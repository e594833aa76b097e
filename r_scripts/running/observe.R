# Runs someone's script, and notes what each statement showed, assigned, read and wrote. The notes
# go to a file as they come, which scripts/running/r_log.py reads.

include("running/capture")
include("running/statements")
include("running/reported")
include("running/plots")
include("running/draws")

new_log <- function(folder) {
  waiting <- list()
  process <- Sys.getpid()
  written <- Sys.time()
  flush <- function() {
    if (!length(waiting) || Sys.getpid() != process) return()
    # The file is never left open, since a script may close all connections.
    connection <- file(file.path(folder, "log"), "ab")
    serialize(waiting, connection, xdr = FALSE, version = 2)
    close(connection)
    waiting <<- list()
    written <<- Sys.time()
  }
  add <- function(...) {
    waiting[[length(waiting) + 1]] <<- plain(list(...))
    if (length(waiting) %% 50 == 0 && Sys.time() - written > 1) flush()
  }
  list(add = add, flush = flush)
}

# The object that a name means outside the workspace, without loading anything.
library_object <- function(name) {
  if (!grepl("::", name, fixed = TRUE)) return(get0(name, parent.env(globalenv())))
  pieces <- strsplit(name, "::", fixed = TRUE)[[1]]
  if (isNamespaceLoaded(pieces[1])) try(getExportedValue(pieces[1], pieces[2]), silent = TRUE)
}

# The script's own functions stand for all that they read.
with_functions_opened <- function(names) {
  repeat {
    own <- Filter(is.function, mget(names, globalenv(), ifnotfound = list(NULL)))
    inside <- lapply(own, function(f) c("function", setdiff(reads_of(body(f)), names(formals(f)))))
    if (!length(more <- setdiff(unlist(inside), names))) return(names)
    names <- c(names, more)
  }
}

new_observer <- function(script, deep, pictures, first_seed) {
  log <- new_log(script$folder)
  run <- top <- current <- seed <- NULL
  count <- shows <- panel <- 0
  passes <- kept <- numeric()
  state <- list2env(list(on = logical()))
  statements <- stated <- pages <- formatted <- list()
  previous <- new.env()
  traits <- loaded <- mentioned <- character()
  busy <- was_shown <- unnoted <- FALSE

  position <- function() {
    flush(stdout())
    file.size(file.path(script$folder, "console"))
  }
  drew <- function() {
    before <- seed
    seed <<- globalenv()$.Random.seed
    on.exit(unnoted <<- FALSE)
    unnoted || !identical(before, seed)
  }
  declare <- function(expr, lines, scope = "", controls = NULL) {
    count <<- count + 1
    statements[[count]] <<- list(expr = expr, lines = lines, scope = scope, controls = controls, at = run$at)
    passes[count] <<- kept[count] <<- 0
    state$on[count] <- TRUE
    count
  }
  # A statement is described once it has run, when its functions and data sets are known.
  describe <- function(id) {
    statement <- statements[[id]]
    if (is.null(statement)) return()
    statements[id] <<- list(NULL)
    reads <- with_functions_opened(as.character(c(reads_of(statement$expr), statement$controls)))
    mentioned <<- union(mentioned, reads)
    outside <- setdiff(reads, c(names(globalenv()), "..."))
    objects <- lapply(setNames(nm = outside), library_object)
    log$add(
      statement = id, file = statement$at$file, lines = statement$lines, scope = statement$scope,
      source = with_source(statement$at)$source, reads = reads, inner = id != top$id,
      numbers = literals_of(statement$expr, is.numeric), texts = literals_of(statement$expr, is.character),
      scopes = c("function", names(Filter(is.function, mget(reads, globalenv(), ifnotfound = list(NULL)))))
    )
    stated[[id]] <<- as.character(traits_of(Filter(is.function, objects)))
    for (name in setdiff(names(Filter(function(x) is.numeric(x) || is.list(x), objects)), loaded)) {
      loaded <<- c(loaded, name)
      step("given", name, numbers_in(objects[[name]]), id = id)
    }
  }
  step <- function(how, name, value, own = NULL, id = current, ...) {
    was <- busy
    busy <<- TRUE
    on.exit(busy <<- was)
    describe(id)
    log$add(step = id, how = how, name = name, value = encoded(value), traits = c(own, traits, stated[[id]]), ...)
  }
  mark <- function(kind, coordinates) {
    if (is.null(plots)) return()
    was_shown <<- TRUE
    if (kind == "panel") {
      panel <<- panel + 1
      return(log$add(panel = panel, window = if (length(coordinates) == 4) as.numeric(coordinates)))
    }
    if (kind == "axis") return(log$add(axis = panel))
    note_draws(top$id)
    numbers <- lapply(as.list(coordinates), function(x) if (is.matrix(x)) x else as.numeric(x))
    step("plotted", kind, numbers, on = panel)
  }
  # Whether the statement's calls drew. Draws that are its whole `value` count as its own.
  note_draws <- function(id, value = NULL) {
    taken <- draws$take()
    if (length(taken) == 1 && identical(c(taken[[1]]), c(value))) {
      unnoted <<- TRUE
    } else {
      for (i in seq_along(taken)) step("drawn", names(taken)[i], numbers_in(taken[[i]]), "drew", id)
    }
    length(taken) > 0
  }
  keep <- function(page) {
    if (length(pages) < pictures) pages[[length(pages) + 1]] <<- list(id = top$id, page = page)
  }

  # `writing` prints the values. Text, and objects of no known kind, count by the numbers printed.
  show <- function(values, writing) {
    if (busy || shows > limits$shows) return(writing)
    shows <<- shows + 1
    if (shows > limits$shows) log$add(cut = top$id)
    force(values)
    busy <<- was_shown <<- TRUE
    on.exit(busy <<- FALSE)
    start <- position()
    outcome <- withVisible(writing)
    note_draws(top$id)
    own <- if (unnoted || !identical(seed, globalenv()$.Random.seed)) "drew"
    words <- ""
    for (place in seq_along(values)) {
      value <- values[[place]]
      numbers <- numbers_in(value)
      if (inherits(value, c("ggplot", "trellis"))) {
        keep(value)
      } else if (is.character(value) && !is.object(value)) {
        step("printed", "", NULL, own, text = words <- paste(value, collapse = " "), hints = formatted)
      } else if (is.null(numbers) || (inherits(numbers, "reported") && !length(numbers$main))) {
        known <- if (!is.null(numbers)) list(unlist(numbers, use.names = FALSE))
        if (is.object(value)) step("printed", "", NULL, own, span = c(start, position()), hints = known)
      } else {
        step("printed", paste0(words, " [[", place, "]]"), numbers, own)
      }
    }
    formatted <<- list()
    if (outcome$visible) outcome$value else invisible(outcome$value)
  }

  # These stand in front of R's own, where only the script finds them.
  forwarding <- function(name, original, around) {
    force(list(name, original, around))
    structure(function(...) {
      scope <- list2env(setNames(list(original), name), parent = parent.frame())
      assign("...", if (...length()) environment()$... else quote(expr = ), scope)
      around(list(...), eval(as.call(list(as.name(name), quote(...))), scope))
    }, observed = TRUE)
  }
  showing <- function(values, writing) {
    labels <- c(names(values), character(length(values)))[seq_along(values)]
    if (any(labels %in% c("file", "con"))) return(writing)
    show(values[!labels %in% c("sep", "fill", "digits", "quote", "row.names", "appendLF")], writing)
  }
  printing <- function(values, writing) show(values[seq_along(values) == 1], writing)
  formatting <- function(values, text) {
    if (length(formatted) < 200) formatted <<- c(formatted, Filter(function(x) is.numeric(x) && length(x) < 200, unname(values)))
    text
  }
  masks <- list(
    print = printing, cat = showing, message = showing, writeLines = printing,
    sprintf = formatting, paste = formatting, paste0 = formatting
  )
  mask <- function(names) {
    for (name in intersect(names, names(masks))) {
      holder <- parent.env(globalenv())
      while (!exists(name, holder, inherits = FALSE)) holder <- parent.env(holder)
      if (!is.null(attr(holder[[name]], "observed"))) next
      masked <- forwarding(name, holder[[name]], masks[[name]])
      if (identical(holder, baseenv())) assign(name, masked, as.environment("Autoloads")) else rebind(name, masked, holder)
    }
  }

  after_inner <- function(id, name) {
    value <- if (!is.null(name)) get0(name, parent.frame())
    in_calls <- note_draws(if (is.null(name)) top$id else id, value)
    own <- drew()
    random <- own || in_calls
    passes[id] <<- passes[id] + 1
    if (!is.null(name) && (random || passes[id] <= limits$passes)) {
      value <- numbers_in(value)
      kept[id] <<- kept[id] + if (is.numeric(value)) length(value) else limits$entries / 1000
      step("assigned", name, value, if (own) "drew", id)
    } else if (own) {
      top$drew <<- TRUE
    }
    most <- if (random && !is.null(name)) limits$draws else limits$passes
    if (passes[id] >= most || kept[id] > limits$entries) state$on[id] <- FALSE
  }
  follow <- function(expr, lines, scope, controls) {
    id <- declare(expr, lines, scope, controls)
    name <- if (is_assignment(expr) && !is.call(expr[[2]])) target_of(expr)
    call("if", call("[[", call("$", state, as.name("on")), id), as.call(list(after_inner, id, name)))
  }

  # Whatever changed in the workspace was assigned, by whatever means.
  changed_variables <- function(own) {
    working <- working_variables(top$expr)
    for (name in setdiff(names(globalenv()), ".Random.seed")) {
      if (bindingIsActive(name, globalenv())) next
      value <- globalenv()[[name]]
      before <- previous[[name]]
      large <- is.atomic(value) && length(value) > limits$entries
      if (is.function(value) || (large && !name %in% top$names)) next
      kept <- if (large) digest_of(value) else value
      if (identical(before, list(kept)) && !(is_assignment(top$expr) && target_of(top$expr) == name)) next
      # A data.table changes in place.
      previous[[name]] <- list(if (inherits(kept, "data.table")) data.table::copy(kept) else kept)
      partial <- is.data.frame(value) && is.data.frame(before[[1]]) && nrow(value) == nrow(before[[1]])
      if (partial) {
        same <- vapply(names(value), function(column) identical(value[[column]], before[[1]][[column]]), NA)
        partial <- any(same)
        kept <- as.data.frame(value)[!same]
      }
      fetched <- (top$touched && is.data.frame(value)) || any(c("data", "load") %in% top$heads)
      more <- c(if (fetched) "loaded" else if (top$touched) "opened", if (partial) "partial", if (name %in% working) "working")
      step("assigned", name, numbers_in(kept), c(own, more))
    }
    rm(list = setdiff(names(previous), names(globalenv())), envir = previous)
  }

  plots <- draws <- NULL
  list(
    start = function(started) {
      run <<- started
      set.seed(first_seed)
      drew()
      plots <<- watch_plots(mark, keep)
      draws <<- watch_draws(function() top$calls, function(before) {
        if (before) unnoted <<- drew() else seed <<- globalenv()$.Random.seed
      })
      flag <- function(...) traits <<- union(traits, "decomposed")
      tap("base", "eigen", flag)
      tap("base", "La.svd", flag)
      tap("base", "qr.Q", flag)
      # A test works out its tail probability out of the statement's sight.
      for (name in c("pnorm", "pt", "pchisq", "pf", "pbinom", "phyper", "ptukey")) {
        tap("stats", name, function() traits <<- union(traits, "tail"))
      }
      tap("utils", "read.table", around = TRUE, function(table) {
        force(table)
        step("given", "", numbers_in(table))
        top$touched <<- FALSE
        table
      })
      tap("base", "set.seed", around = TRUE, function(seeding) {
        on.exit(drew())
        invisible(seeding)
      })
    },
    before = function(expr, statement) {
      lines <- statement[c(1, 3)]
      current <<- declare(expr, lines)
      calls <- all_calls(expr)
      top <<- list(
        id = current, expr = expr, calls = calls, names = all.names(expr), start = position(),
        attached = length(search()), touched = FALSE, heads = vapply(calls, head_of, "")
      )
      traits <<- character()
      was_shown <<- FALSE
      mask(with_functions_opened(top$names))
      followed(expr, lines, follow, deep, is_value = !head_of(expr) %in% c("for", "while", "repeat"))
    },
    visible = function(value, printing) {
      if (printing || is.atomic(value)) show(list(value), print_visible(value, printing))
    },
    touched = function(path, writing) {
      if (busy || is.null(top)) return()
      if (writing) step("written", path, NULL) else top$touched <<- TRUE
    },
    after = function() {
      note_draws(top$id, if (is_assignment(top$expr)) globalenv()[[target_of(top$expr)]])
      own <- if (drew() || isTRUE(top$drew)) "drew"
      plots$after()
      # What a package says as it is attached, such as how to cite it, is no result.
      quiet <- was_shown || is_assignment(top$expr) || length(search()) > top$attached
      if (!quiet && (end <- position()) > top$start) {
        step("echoed", "", NULL, own, span = c(top$start, end))
      }
      changed_variables(own)
      if (!deep && any(c("function", "replicate") %in% top$names)) log$add(hidden = top$id)
      log$flush()
    },
    chunk_ended = function() plots$finish(),
    finish = function() {
      plots$finish()
      # Drawing the pages again is no part of the script.
      plots <<- NULL
      busy <<- TRUE
      log$flush()
      for (page in if (capabilities("cairo")) pages) {
        describe(page$id)
        picture <- picture_of(page$page)
        log$add(picture = page$id, content = picture)
      }
      named <- intersect(c(.packages(), sub("::.*", "", grep("::", mentioned, value = TRUE))), loadedNamespaces())
      used <- setNames(nm = setdiff(named, c(getOption("defaultPackages"), "base")))
      versions <- c(R = as.character(getRversion()), lapply(used, function(p) unname(getNamespaceVersion(p))))
      home <- function(name) {
        holds <- function(place) exists(name, place, mode = "function", inherits = FALSE)
        found <- if (grepl("::", name)) sub("::.*", "", name) else Find(holds, search(), nomatch = "")
        if (sub("^package:", "", found) %in% used) sub("^package:", "", found)
      }
      log$add(versions = versions, homes = Filter(length, lapply(setNames(nm = mentioned[nzchar(mentioned)]), home)))
      log$flush()
    }
  )
}

observe_script <- function(script, given_limits, deep, pictures, first_seed) {
  limits <<- given_limits
  run_script(script, new_observer(script, deep, pictures, first_seed))
}

limits <- NULL
