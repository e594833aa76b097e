"""Drawings. Results load these on demand, so that matplotlib stays out of start-up."""
