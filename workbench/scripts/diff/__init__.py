"""Diffing an R script against its Python port, and any two results part by part."""
