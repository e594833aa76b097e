"""Running people's R and Python files."""
