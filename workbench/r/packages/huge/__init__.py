"""R's huge package."""
