"""`python -m cuspid`, and the add-on's child process."""

from .cli import main

raise SystemExit(main())
