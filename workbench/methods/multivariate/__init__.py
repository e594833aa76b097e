"""Principal components, canonical correlations and discriminants."""
