"""Agreement checks for pytest. Importing this loads nothing heavy."""

from workbench.testing.assertions import assert_agrees

__all__ = ["assert_agrees"]
