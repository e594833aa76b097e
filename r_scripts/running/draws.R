# The random numbers that a script's own calls get from R's generators, before it computes with them.

# `calls()` gives the calls of the running statement. `around(TRUE)` is run before each draw that is
# kept, and `around(FALSE)` after it.
watch_draws <- function(calls, around) {
  taken <- list()
  sites <- new.env()
  room <- limits$entries * 5
  # Two calls that are spelt alike in one statement take turns, and each gets its own name.
  name_of <- function(call) {
    text <- substr(deparse(call, nlines = 1), 1, 80)
    site <- sites[[text]]
    if (!identical(site$calls, calls())) {
      site <- list(calls = calls(), turn = 0, alike = max(1, sum(vapply(calls(), identical, NA, call))))
    }
    site$turn <- site$turn + 1
    sites[[text]] <- site
    if (site$turn <= limits$draws) paste0(text, strrep("'", (site$turn - 1) %% site$alike))
  }
  keep <- function(drawing, caller, call) {
    if (room <= 0 || !identical(topenv(caller), globalenv())) return(drawing)
    around(TRUE)
    force(drawing)
    # Each draw that is kept also costs the time of many numbers.
    room <<- room - length(drawing) - 200
    if (is.numeric(drawing) && !is.null(name <- name_of(call))) {
      taken[[length(taken) + 1]] <<- setNames(list(drawing), name)
      around(FALSE)
    }
    drawing
  }
  stats <- asNamespace("stats")
  distributions <- substring(grep("^q", getNamespaceExports(stats), value = TRUE), 2)
  for (name in intersect(paste0("r", distributions), getNamespaceExports(stats))) {
    tap("stats", name, keep, parent.frame(), sys.call(), around = TRUE)
  }
  tap("base", "sample", keep, parent.frame(), sys.call(), around = TRUE)
  list(take = function() {
    on.exit(taken <<- list())
    unlist(taken, recursive = FALSE)
  })
}
