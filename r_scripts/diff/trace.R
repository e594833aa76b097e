# Runs someone's script as replay does, and notes each assignment. syntax.R and values.R are loaded
# beside this file.

new_trace <- function(limits) {
  sites <- events <- list()
  runs <- kept <- numeric()
  valued <- new.env()
  given <- NULL
  seed <- function() globalenv()$.Random.seed

  note <- function(id, start, drew, read) {
    site <- sites[[id]]
    room <- kept[id] < if (drew) limits$draws else limits$numbers
    wanted <- room && runs[id] < limits$runs && site$role != "deferred"
    nodes <- if (wanted) tryCatch(nodes_of(read), error = function(condition) NULL)
    valued[[site$variable]] <- length(nodes) > 0
    runs[id] <<- runs[id] + 1
    for (node in nodes) kept[id] <<- kept[id] + length(node$numbers)
    # The matrix that a graphical lasso was handed is a second value of the same event.
    input <- if (wanted && site$solves) nodes_of(given, "input", -1)
    events[[length(events) + 1]] <<- list(head = c(id, start, drew), nodes = c(nodes, input))
  }

  assigned <- function(id, statement) {
    if (runs[id] > limits$runs) {
      valued[[sites[[id]]$variable]] <- FALSE
      return(invisible(statement))
    }
    start <- length(events)
    before <- seed()
    force(statement)
    scope <- parent.frame()
    if (sites[[id]]$outward) scope <- parent.env(scope)
    note(id, start, !identical(before, seed()), get0(sites[[id]]$name, scope))
    invisible(statement)
  }

  settled <- function(ids, loop) {
    force(loop)
    scope <- parent.frame()
    for (id in ids) {
      if (runs[id] <= limits$runs && isFALSE(valued[[sites[[id]]$variable]])) {
        note(id, length(events), FALSE, get0(sites[[id]]$name, scope))
      }
    }
    invisible(NULL)
  }

  entered <- function(id) {
    if (runs[id] > limits$runs) return()
    start <- length(events)
    before <- seed()
    left <- function(value) {
      # What the function's own assignments drew is noted with them.
      inner <- events[seq_len(length(events) - start) + start]
      drew <- !identical(before, seed()) && !any(vapply(inner, function(e) e$head[3] == 1, NA))
      note(id, start, drew, value)
    }
    do.call(on.exit, list(as.call(list(left, quote(returnValue()))), TRUE), envir = parent.frame())
  }

  environment()
}

add_site <- function(trace, site) {
  site$variable <- paste(site$scope, site$name)
  id <- length(trace$sites) + 1
  trace$sites[[id]] <- site
  trace$runs[id] <- trace$kept[id] <- 0
  id
}

graphical_lassos <- c("glasso", "glassopath", "glassoFast", "huge", "huge.glasso")

describe_site <- function(name, role, expr, value, context) {
  calls <- all_calls(expr)
  heads <- unique(vapply(calls, head_of, ""))
  reads <- c(variables_in(value), context$reads, if (!role %in% c("assign", "return")) name)
  if (is_assignment(expr) && is.call(expr[[2]])) reads <- c(reads, variables_in(expr[[2]]))
  if (any(reads %in% context$parameters)) reads <- c(reads, "<arguments>")
  outward <- head_of(expr) == "<<-"
  list(
    name = name, scope = if (outward) "" else context$scope, role = role, outward = outward,
    chunk = context$chunk, lines = context$lines, calls = heads,
    reads = setdiff(reads, setdiff(context$parameters, context$own)),
    solver = utils::head(c(stated_accuracy(calls), `loop to a tolerance` = context$tolerance), 1),
    converging = !is.null(context$tolerance), solves = any(heads %in% graphical_lassos),
    signs = c(signs_of(value), if (is_assignment(expr) && is.call(expr[[2]])) name)
  )
}

instrumented <- function(expr, context, trace, name = NULL) {
  head <- head_of(expr)
  quoting <- c("quote", "bquote", "substitute", "expression", "~", "alist")
  if (!is.call(expr) || head %in% quoting) return(expr)
  if (head == "function") return(instrumented_function(expr, context, trace, name))
  if (head %in% c("for", "while", "repeat")) return(instrumented_loop(expr, context, trace))
  if (is_assignment(expr)) return(instrumented_assignment(expr, context, trace))
  if (head == "if") context$reads <- c(context$reads, variables_in(expr[[2]]))
  places <- attr(expr, "srcref")
  for (i in seq_along(expr)) {
    if (head == "{" && length(places) >= i) context$lines <- places[[i]][c(1, 3)]
    if (is.call(expr[[i]])) expr[[i]] <- instrumented(expr[[i]], context, trace)
  }
  if (head %in% graphical_lassos && length(expr) > 1) {
    labels <- if (is.null(names(expr))) character(length(expr)) else names(expr)
    first <- c(which(labels %in% c("s", "S", "x")), which(labels == "")[-1])[1]
    if (!is.na(first) && !identical(expr[[first]], quote(...))) {
      expr[[first]] <- as.call(list(function(value) trace$given <- value, expr[[first]]))
    }
  }
  expr
}

instrumented_assignment <- function(expr, context, trace) {
  name <- target_of(expr)
  original <- expr
  if (is.call(expr[[3]])) expr[[3]] <- instrumented(expr[[3]], context, trace, name)
  if (head_of(original[[3]]) == "function") return(expr)
  role <- if (name %in% variables_in(original[[3]])) "update" else "assign"
  if (is.call(expr[[2]])) role <- if (context$looping && !name %in% context$fresh) "deferred" else "update"
  id <- add_site(trace, describe_site(name, role, original, original[[3]], context))
  if (head_of(expr) == "=") expr[[1]] <- as.name("<-")
  as.call(list(trace$assigned, id, expr))
}

instrumented_function <- function(expr, context, trace, name) {
  body <- expr[[3]]
  scope <- if (is.null(name)) paste0("function at line ", context$lines[1]) else name
  inside <- list(
    scope = scope, chunk = context$chunk, lines = context$lines, looping = FALSE,
    parameters = names(expr[[2]]), own = vapply(Filter(is_assignment, all_calls(body)), target_of, ""),
    reads = if (is.null(name)) context$reads
  )
  traced <- instrumented(body, inside, trace)
  results <- Filter(function(call) head_of(call) == "return", all_calls(body))
  if (head_of(body) == "{" && length(body) > 1) {
    if (length(places <- attr(body, "srcref"))) inside$lines <- places[[length(places)]][c(1, 3)]
    body <- body[[length(body)]]
  }
  result <- as.call(c(as.name("{"), list(body), results))
  id <- add_site(trace, describe_site(paste0(scope, "()"), "return", result, result, inside))
  expr[[3]] <- call("{", as.call(list(trace$entered, id)), traced)
  expr
}

instrumented_loop <- function(expr, context, trace) {
  inside <- context
  inside$looping <- TRUE
  inside$fresh <- assigned_afresh(expr)
  inside$tolerance <- c(loop_tolerance(expr), context$tolerance)[1]
  if (head_of(expr) == "for") inside$reads <- c(context$reads, variables_in(expr[[3]]))
  first <- length(trace$sites)
  body <- length(expr)
  if (is.call(expr[[body]])) expr[[body]] <- instrumented(expr[[body]], inside, trace)
  own <- function(site) site$scope == context$scope && site$role != "return"
  written <- Filter(own, trace$sites[seq_len(length(trace$sites) - first) + first])
  names <- vapply(written, `[[`, "", "name")
  due <- if (context$looping) intersect(names, context$fresh) else unique(names)
  ids <- vapply(due, function(name) {
    sites <- written[names == name]
    site <- sites[[length(sites)]]
    site$role <- "settle"
    site$solves <- FALSE
    site$reads <- unique(c(name, unlist(lapply(sites, `[[`, "reads"))))
    add_site(trace, site)
  }, 0)
  as.call(list(trace$settled, ids, expr))
}

# data(), load(), assign() and source() make variables without an assignment in the script.
noticing <- function(expr, context, trace) {
  calls <- vapply(all_calls(expr), head_of, "")
  traced <- instrumented(expr, context, trace)
  if (!any(calls %in% c("data", "load", "assign", "source", "list2env"))) return(traced)
  function_of <- function(statement) {
    before <- list(names = ls(globalenv()), seed = trace$seed(), start = length(trace$events))
    outcome <- withVisible(statement)
    for (name in setdiff(ls(globalenv()), c(before$names, trimws(names(trace$valued))))) {
      id <- add_site(trace, describe_site(name, "assign", expr, expr, context))
      trace$note(id, before$start, !identical(before$seed, trace$seed()), get(name, globalenv()))
    }
    if (outcome$visible) outcome$value else invisible(outcome$value)
  }
  as.call(list(function_of, traced))
}

packed_trace <- function(trace) {
  site_row <- function(site) {
    solver <- if (length(site$solver)) c(site$solver, names(site$solver)) else c("", "")
    fields <- list(site$name, site$scope, site$role, site$chunk, site$lines, site$reads, site$calls,
                   solver, as.integer(site$converging), site$signs)
    paste(vapply(fields, joined, ""), collapse = "\037")
  }
  nodes <- unlist(lapply(trace$events, `[[`, "nodes"), recursive = FALSE)
  list(
    sites = paste(vapply(trace$sites, site_row, ""), collapse = "\036"),
    events = as.double(unlist(lapply(trace$events, function(e) c(e$head, length(e$nodes))))),
    nodes = paste(vapply(nodes, `[[`, "", "text"), collapse = "\036"),
    numbers = as.double(unlist(lapply(nodes, `[[`, "numbers")))
  )
}

trace_script <- function(chunks, front_matter, limits, scripts, directory, folder) {
  load <- function(file, into) sys.source(file.path(scripts, file), into, keep.source = FALSE)
  here <- parent.env(environment())
  for (file in c("diff/syntax.R", "diff/values.R")) load(file, here)
  load("replay/capture.R", replay <- new.env(parent = here))

  trace <- new_trace(limits)
  read_statements <- replay$statements_of
  replay$statements_of <- function(lines, file) {
    parsed <- read_statements(lines, file)
    for (i in seq_along(parsed$steps)) {
      lines <- attr(parsed$steps, "srcref")[[i]][c(1, 3)]
      context <- list(scope = "", chunk = sub("chunk ", "", file), lines = lines, looping = FALSE)
      if (is.call(parsed$steps[[i]])) parsed$steps[[i]] <- noticing(parsed$steps[[i]], context, trace)
    }
    parsed
  }
  leave <- function(save = "default", status = 0, ...) {
    if (status != 0) stop("the script quit with status ", status, call. = FALSE)
    invokeRestart("end_of_script")
  }
  list2env(list(quit = leave, q = leave), as.environment("Autoloads"))
  # Some packages make a seed without drawing, which would look like a draw.
  replay$random_state()

  stopped <- tryCatch(
    withRestarts(
      replay$run_script(chunks, front_matter, list(), directory, folder),
      end_of_script = function() NULL
    ),
    error = function(condition) {
      reached <- readRDS(file.path(folder, "reached.rds"))
      list(
        chunk = as.integer(sub("chunk ", "", reached$file)), line = reached$lines[1],
        reason = conditionMessage(condition), lacking = inherits(condition, "packageNotFoundError")
      )
    }
  )
  attached <- setdiff(.packages(), c(getOption("defaultPackages"), "base"))
  versions <- lapply(setNames(nm = attached), function(name) unname(getNamespaceVersion(name)))
  c(packed_trace(trace), list(stopped = stopped, packages = versions))
}
