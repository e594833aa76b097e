"""The bootstrap, and tests of single edges."""
