"""R's qgraph package."""
