# Calls that belong to no one package.

evaluate <- function(code, values) {
  scope <- list2env(values, parent = globalenv())
  eval(parse(text = code, encoding = "UTF-8"), scope)
}

describe <- function(packages) {
  version_of <- function(package) {
    if (nzchar(system.file(package = package))) packageDescription(package)$Version
  }
  list(
    home = R.home(),
    libraries = .libPaths(),
    blas = unname(extSoftVersion()["BLAS"]),
    packages = lapply(setNames(nm = as.character(packages)), version_of)
  )
}
