"""Networks of several groups, estimated together."""
