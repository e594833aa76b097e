# What can be told about a statement from its text alone.

# For each iterative function, the argument that states its accuracy, and the accuracy of its
# result by default. Where the argument bounds an objective, the result has its square root.
solvers <- list(
  glasso = list("thr", 1e-4), glassopath = list("thr", 1e-4), glassoFast = list("thr", 1e-4),
  huge = list("", 1e-4), huge.glasso = list("", 1e-4), huge.mb = list("", 1e-4),
  huge.select = list("", 1e-4), EBICglasso = list("", 1e-4), fitConGraph = list("tol", 1e-6),
  fitCovGraph = list("tol", 1e-6), glmnet = list("thresh", 3e-4, 0.5),
  cv.glmnet = list("thresh", 3e-4, 0.5), optim = list("", 1e-4), nlm = list("", 1e-5),
  nlminb = list("", 1e-5), optimize = list("tol", 1.2e-4), optimise = list("tol", 1.2e-4),
  uniroot = list("tol", 1.2e-4), integrate = list("rel.tol", 1.2e-4), nls = list("", 1e-5),
  glm = list("", 1e-6), factanal = list("", 1e-4), fa = list("", 1e-3), rlm = list("acc", 1e-4),
  cov.trob = list("tol", 1e-2), nearPD = list("conv.tol", 1e-7), polychoric = list("", 1e-4),
  fitdistr = list("", 1e-4), multinom = list("", 1e-4), polr = list("", 1e-4)
)

decompositions <- c("eigen", "svd", "La.svd", "prcomp", "princomp", "cmdscale", "cancor", "lda",
                    "factanal", "fa", "principal", "qr.Q", "qr.R")

head_of <- function(expr) {
  if (!is.call(expr)) return("")
  head <- expr[[1]]
  if (is.call(head) && deparse(head[[1]])[1] %in% c("::", ":::")) head <- head[[3]]
  if (is.name(head)) as.character(head) else ""
}

# The calls inside a call. An empty argument, as in x[, 1], cannot be held in a variable.
inner_calls <- function(expr) Filter(is.call, as.list(expr))

all_calls <- function(expr) {
  if (!is.call(expr)) return(list())
  c(list(expr), unlist(lapply(inner_calls(expr), all_calls), recursive = FALSE))
}

variables_in <- function(expr) {
  if (is.name(expr)) return(setdiff(as.character(expr), ""))
  if (!is.call(expr)) return(character())
  if (head_of(expr) %in% c("$", "@")) return(variables_in(expr[[2]]))
  if (head_of(expr) == "function") return(setdiff(variables_in(expr[[3]]), names(expr[[2]])))
  unique(unlist(lapply(as.list(expr)[-1], variables_in), use.names = FALSE))
}

is_assignment <- function(expr) head_of(expr) %in% c("<-", "=", "<<-")

target_of <- function(expr) {
  target <- expr[[2]]
  while (is.call(target) && length(target) > 1) target <- target[[2]]
  as.character(target)[1]
}

assigned_afresh <- function(expr) {
  fresh <- function(call) {
    is_assignment(call) && !is.call(call[[2]]) && !target_of(call) %in% variables_in(call[[3]])
  }
  vapply(Filter(fresh, all_calls(expr)), target_of, "")
}

small_numbers <- function(items) {
  numbers <- as.numeric(unlist(Filter(function(item) is.double(item) && length(item) == 1, items)))
  numbers[which(numbers > 0 & numbers <= 1e-2)]
}

# The loosest accuracy among the iterative calls, named after its function.
stated_accuracy <- function(calls) {
  stated <- vapply(Filter(function(call) head_of(call) %in% names(solvers), calls), function(call) {
    solver <- solvers[[head_of(call)]]
    given <- small_numbers(as.list(call)[which(names(call) == solver[[1]] & nzchar(names(call)))])
    if (length(given)) given^c(solver, 1)[[3]] else solver[[2]]
  }, 0)
  names(stated) <- Filter(function(name) name %in% names(solvers), vapply(calls, head_of, ""))
  stated[which.max(stated)]
}

# The tolerance of a loop that runs until one is met, and otherwise nothing.
loop_tolerance <- function(loop) {
  leaves <- function(call) head_of(call) == "if" && any(c("break", "return") %in% all.names(call))
  tests <- lapply(Filter(leaves, all_calls(loop)), `[[`, 2)
  if (head_of(loop) == "while") tests <- c(tests, loop[[2]])
  calls <- unlist(lapply(tests, all_calls), recursive = FALSE)
  typed <- unlist(lapply(calls, function(call) small_numbers(as.list(call))))
  named <- any(grepl("tol|eps|thr", unlist(lapply(tests, all.names)), ignore.case = TRUE))
  if (length(typed)) max(typed) else if (named) 1e-6
}

# The names whose sign passes into the value. An eigenvector's cancels in V %*% D %*% t(V).
signs_of <- function(expr) {
  if (!is.call(expr)) return(variables_in(expr))
  head <- head_of(expr)
  if (head %in% decompositions) return("<free>")
  unsigned <- c("values", "val", "d", "sdev", "center", "scale", "cor", "uniquenesses", "eig")
  part <- if (head %in% c("$", "[[") && length(expr) == 3) deparse(expr[[3]])[1] else ""
  even <- c("abs", "^", "var", "sd", "norm", "nrow", "ncol", "length", "dim", "summary", "dist")
  paired <- c("crossprod", "tcrossprod", "cov", "cor")
  if (gsub('"', "", part) %in% unsigned || head %in% even) return(character())
  if (head %in% paired && length(expr) == 2) return(character())
  if (head %in% c("$", "[", "[[")) return(signs_of(expr[[2]]))
  if (head == "function") return(character())
  parts <- lapply(as.list(expr)[-1], signs_of)
  if (head %in% c("*", "/", "%*%", "%o%", "outer", paired) && length(parts) == 2) {
    return(c(setdiff(parts[[1]], parts[[2]]), setdiff(parts[[2]], parts[[1]])))
  }
  unique(c(unlist(parts, use.names = FALSE), paste0(head, "()")))
}
