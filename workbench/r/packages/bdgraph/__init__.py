"""R's BDgraph package."""
