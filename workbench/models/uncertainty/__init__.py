"""Error bars and tests for a graph estimate."""
