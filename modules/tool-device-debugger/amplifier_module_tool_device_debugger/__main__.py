"""`python -m` form of the command line."""

from .frontends.cli.main import main

main()
