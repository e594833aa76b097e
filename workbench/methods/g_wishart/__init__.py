"""The G-Wishart law."""
