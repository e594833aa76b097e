"""Plots, files and pages made from results."""
