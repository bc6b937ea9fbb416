"""`python -m vcray`."""

from vcray.cli import main

main()
