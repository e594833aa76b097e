"""`python -m workbench` is `rworkbench`."""

from workbench.cli.main import main

main()
