"""One folder for each R package: how it is called, and its known defects."""
