"""Posterior laws and their samplers."""
