"""The R worker, and one adapter for each R package."""
