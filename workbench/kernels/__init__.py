"""Numerical code, most of it compiled, that several families share."""
