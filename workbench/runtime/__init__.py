"""Services with no statistics in them: checks on settings, files, threads and progress."""
