# Times one peer on one problem; `peer`, `cov`, `penalties` and `tol` are given as variables.

warm_path <- function() {
  fit <- NULL
  lapply(penalties, function(rho) {
    fit <<- if (is.null(fit)) {
      glassoFast::glassoFast(cov, rho, thr = tol)
    } else {
      glassoFast::glassoFast(cov, rho, thr = tol, start = "warm", w.init = fit$w, wi.init = fit$wi)
    }
    fit$wi
  })
}

solve_all <- switch(peer,
  glasso = function() lapply(penalties, function(rho) glasso::glasso(cov, rho, thr = tol)$wi),
  glassoFast = function() lapply(penalties, function(rho) glassoFast::glassoFast(cov, rho, thr = tol)$wi),
  glassoFast_warm = warm_path,
  huge = function() huge::huge.glasso(cov, lambda = penalties, verbose = FALSE)$icov
)

invisible(gc())
started <- Sys.time()
precisions <- solve_all()
list(seconds = as.numeric(Sys.time() - started, units = "secs"), precisions = precisions)
