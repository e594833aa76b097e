"""The graphical lasso, and its concave and adaptive relatives."""
