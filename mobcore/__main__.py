"""`python -m mobcore`."""

from mobcore.cli import main

main()
