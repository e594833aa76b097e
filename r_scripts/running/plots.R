# The coordinates that a script draws, read from each device's display list.

# `emit(kind, coordinates)` is told of each mark, and `keep(picture)` of each finished page. The kind
# "panel" begins a pair of axes, with their limits, and "axis" says that it has a scale.
watch_plots <- function(emit, keep) {
  read <- list()
  muted <- 0
  device <- function() as.character(grDevices::dev.cur())
  entries <- function() {
    if (grDevices::dev.cur() == 1 || is.null(read[[device()]])) return(NULL)
    tryCatch(grDevices::recordPlot()[[1]], error = function(condition) NULL)
  }

  harvest <- function(...) {
    found <- as.list(entries())
    done <- min(read[[device()]], length(found))
    if (!length(found)) return()
    read[[device()]] <<- length(found)
    if (muted) return()
    for (entry in found[seq_len(length(found) - done) + done]) {
      given <- as.list(entry[[2]])
      name <- if (length(given) && is.list(given[[1]])) given[[1]]$name
      if (is.character(name) && !is.null(reader <- mark_readers[[name]])) {
        try(reader(given[-1], emit), silent = TRUE)
      }
    }
  }
  finish_page <- function(...) {
    harvest()
    if (length(entries())) keep(grDevices::recordPlot())
  }

  setHook("before.plot.new", function() {
    if (grDevices::dev.cur() == 1) grDevices::dev.new()
    if (is.null(read[[device()]])) {
      grDevices::dev.control("enable")
      read[[device()]] <<- 0
    }
    harvest()
    if (graphics::par("page")) {
      finish_page()
      read[[device()]] <<- 0
    }
  })
  tap("grDevices", "dev.off", function(which) {
    if (which == grDevices::dev.cur()) finish_page()
    read[[as.character(which)]] <<- NULL
  }, which)
  tap("grDevices", "dev.new", harvest)
  # A page of grid's is a result, even if none of its coordinates can be read.
  setHook("before.grid.newpage", function() emit("shapes", NULL))
  scales <- NULL
  on_load("grid", function(...) tap("grid", "grid.draw", function(grob) try(silent = TRUE, {
    viewport <- grid::current.viewport()
    own <- c(viewport$xscale, viewport$yscale)
    if (!muted && !identical(own, c(0, 1, 0, 1)) && length(found <- grob_mark(grob))) {
      if (!identical(scales, list(own, viewport$name))) with_axes(emit)
      scales <<- list(own, viewport$name)
      emit(names(found), found[[1]])
    }
  }), x))

  # A legend and a box are drawn from coordinates that are only layout.
  mute <- function(drawing, box = NULL) {
    harvest()
    if (!is.null(box)) emit("boxes", list(y = c(box$stats)))
    if (length(box$out)) emit("levels", list(y = box$out))
    muted <<- muted + 1
    on.exit({
      harvest()
      muted <<- muted - 1
    })
    drawing
  }
  tap("graphics", "legend", mute, around = TRUE)
  tap("graphics", "bxp", mute, z, around = TRUE)
  # lattice draws a surface as projected facets or coloured cells.
  on_load("lattice", function(...) tap("lattice", "plot.trellis", function(drawing, given) {
    if (is.null(given$z)) return(drawing)
    with_axes(emit)
    axes <- lapply(given[c("x", "y")], function(axis) sort(unique(as.numeric(axis))))
    if (prod(lengths(axes)) != length(given$z)) {
      emit("points", given[c("x", "y", "z")])
    } else {
      emit("surface", c(axes, list(z = matrix(given$z[order(given$y, given$x)], length(axes$x)))))
    }
    mute(drawing)
  }, x$panel.args.common, around = TRUE))
  on_load("ggplot2", function(...) {
    tap("ggplot2", "ggplot_gtable", function(built) try(ggplot_marks(built, emit), silent = TRUE), data)
  })
  list(
    after = harvest,
    finish = function() {
      for (number in grDevices::dev.list()) {
        grDevices::dev.set(number)
        finish_page()
        read[[device()]] <<- NULL
      }
    }
  )
}

with_axes <- function(emit) {
  emit("panel", NULL)
  emit("axis", NULL)
}

# The two ends of each segment, from x0, y0, x1 and y1.
ends_of <- function(given) {
  given <- lapply(given, rep_len, max(lengths(given)))
  list(x = c(rbind(given[[1]], given[[3]])), y = c(rbind(given[[2]], given[[4]])))
}

surface_reader <- function(a, emit) emit("surface", setNames(a[1:3], c("x", "y", "z")))

mark_readers <- list(
  C_plot_window = function(a, emit) emit("panel", c(sort(a[[1]]), sort(a[[2]]))),
  C_dendwindow = function(a, emit) emit("panel", NULL),
  C_axis = function(a, emit) emit("axis", NULL),
  C_plotXY = function(a, emit) {
    at <- a[[1]][c("x", "y")]
    if (a[[2]] %in% c("s", "S")) {
      twice <- rep(seq_along(at$x), each = 2)
      early <- list(twice[-1], twice[-length(twice)])
      at <- Map(`[`, at, if (a[[2]] == "s") early else rev(early))
    }
    if (!identical(a[[2]], "n")) emit(if (a[[2]] %in% c("l", "s", "S")) "line" else "points", at)
  },
  C_text = function(a, emit) emit(if (length(a[[1]]$x) > 2) "labels" else "shapes", a[[1]][c("x", "y")]),
  C_abline = function(a, emit) {
    if (length(a[[1]])) emit("straight", list(intercept = a[[1]], slope = a[[2]]))
    if (length(levels <- c(a[[3]], a[[4]]))) emit("levels", list(y = levels))
  },
  C_rect = function(a, emit) {
    sides <- lapply(a[1:4], rep_len, max(lengths(a[1:4])))
    heights <- sides[[4]] - sides[[2]]
    widths <- sides[[3]] - sides[[1]]
    upright <- sum(sides[[2]] == 0) >= sum(sides[[1]] == 0)
    # Cells of one size are a key of colours.
    if (length(heights) < 2 || (length(heights) > 5 && sd(heights) + sd(widths) < 1e-9 * max(abs(heights)))) return(emit("shapes", list(y = unlist(sides))))
    emit("bars", list(y = if (upright) heights else widths))
  },
  C_segments = function(a, emit) emit(if (max(lengths(a[1:4])) == 1) "line" else "shapes", ends_of(a[1:4])),
  C_arrows = function(a, emit) emit("shapes", ends_of(a[1:4])),
  C_polygon = function(a, emit) emit("shapes", list(x = a[[1]], y = a[[2]])),
  C_image = function(a, emit) emit("shapes", NULL),
  C_contour = surface_reader,
  C_filledcontour = surface_reader,
  C_persp = function(a, emit) {
    with_axes(emit)
    surface_reader(a, emit)
  },
  C_dend = function(a, emit) emit("levels", list(y = a[[3]]))
)

ggplot_marks <- function(built, emit) {
  with_axes(emit)
  for (i in seq_along(built$data)) {
    layer <- built$data[[i]]
    geom <- built$plot$layers[[i]]$geom
    numbers <- function(names) as.numeric(unlist(layer[intersect(names, names(layer))]))
    if (inherits(geom, c("GeomErrorbar", "GeomLinerange", "GeomPointrange", "GeomCrossbar", "GeomRibbon"))) {
      for (end in c("ymin", "ymax")) emit("levels", list(y = numbers(end)))
    }
    if (!is.null(layer$middle)) {
      emit("boxes", list(y = numbers(c("ymin", "lower", "middle", "upper", "ymax"))))
    } else if (inherits(geom, "GeomBar")) {
      emit("bars", list(y = numbers("ymax") - numbers("ymin")))
    } else if (!is.null(layer$slope)) {
      emit("straight", layer[1, c("intercept", "slope")])
    } else if (is.null(layer$x) || is.null(layer$y)) {
      emit("levels", list(y = numbers(c("xintercept", "yintercept", "ymin", "ymax"))))
    } else if (inherits(geom, c("GeomPath", "GeomSmooth", "GeomArea"))) {
      for (one in split(layer, list(layer$PANEL, layer$group), drop = TRUE)) emit("line", one[c("x", "y")])
    } else {
      emit(if (inherits(geom, "GeomPoint")) "points" else "shapes", layer[c("x", "y")])
    }
  }
}

# A list of one mark under the name of its kind, if the grob is placed in the units of the data.
grob_mark <- function(grob) {
  ends <- inherits(grob, "segments")
  given <- unclass(grob)[if (ends) c("x0", "y0", "x1", "y1") else c("x", "y")]
  in_data <- function(x) grid::is.unit(x) && all(grid::unitType(x) == "native")
  if (!all(vapply(given, in_data, NA))) return(NULL)
  places <- lapply(given, as.numeric)
  if (inherits(grob, "rect")) {
    sides <- lapply(grob[c("height", "width")], as.numeric)
    return(list(bars = list(y = sides[[which.max(lengths(lapply(sides, function(x) unique(signif(x, 8)))))]])))
  }
  if (ends) return(list(shapes = ends_of(places)))
  kind <- if (inherits(grob, "points")) "points" else if (inherits(grob, "lines")) "line" else "shapes"
  setNames(list(places), kind)
}

# A page as the bytes of a PNG file.
picture_of <- function(page) {
  current <- grDevices::dev.cur()
  file <- tempfile(fileext = ".png")
  grDevices::png(file, 760, 560, res = 90, type = "cairo")
  try(suppressWarnings(if (inherits(page, "recordedplot")) grDevices::replayPlot(page) else base::print(page)), silent = TRUE)
  grDevices::dev.off()
  if (current > 1) grDevices::dev.set(current)
  if (file.exists(file)) as.integer(readBin(file, "raw", file.size(file)))
}
