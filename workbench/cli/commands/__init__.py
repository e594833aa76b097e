"""One module for each command, holding `command`. They import the library only when run."""
