"""R code: backends, this project's own reference scripts, and the labs."""
