"""One module for each group of R functions; every module here is loaded to find them."""
