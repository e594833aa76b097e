"""Normal laws to simulate from."""
