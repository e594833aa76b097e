"""The `rworkbench` command."""
