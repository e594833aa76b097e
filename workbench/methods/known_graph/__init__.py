"""Maximum likelihood on a known graph."""
