"""R's ggm package."""
