"""Labs: an R script and its Python twin, run on the same data and diffed."""
