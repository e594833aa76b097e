"""Simulation studies: designs by estimators by backends by replicates."""
