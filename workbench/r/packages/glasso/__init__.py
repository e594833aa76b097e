"""R's glasso package."""
