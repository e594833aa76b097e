"""The graphical lasso against its peers, at equal accuracy."""
