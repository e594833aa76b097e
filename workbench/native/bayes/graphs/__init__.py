"""The G-Wishart law, and samplers over concentration graphs."""
