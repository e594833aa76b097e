"""Networks of binary items."""
