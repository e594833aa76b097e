"""R's psych package."""
