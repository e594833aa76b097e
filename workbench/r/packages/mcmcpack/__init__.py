"""R's MCMCpack package."""
