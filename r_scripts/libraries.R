# Takes the libraries that Rscript would have in `project`, and nothing else from the user's profile.

function(project) {
  folder <- setwd(project)
  on.exit(if (!is.null(folder)) setwd(folder))
  if (!any(file.exists(Sys.getenv("R_PROFILE_USER"), ".Rprofile", "~/.Rprofile"))) return(NULL)
  listed <- tempfile()
  code <- "base::saveRDS(base::.libPaths(), base::commandArgs(TRUE))"
  printed <- suppressWarnings(system2(
    file.path(R.home("bin"), "Rscript"), shQuote(c("-e", code, listed)),
    stdout = TRUE, stderr = TRUE
  ))
  if (!file.exists(listed)) {
    message("its .Rprofile stops Rscript too: ", paste(utils::tail(printed, 3), collapse = " "))
    quit("no", 1)
  }
  .libPaths(readRDS(listed), include.site = FALSE)
}
