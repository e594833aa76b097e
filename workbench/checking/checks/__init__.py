"""One check for each family of estimators; every module here is loaded to find them."""
