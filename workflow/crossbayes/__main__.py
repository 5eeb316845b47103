"""`python -m crossbayes`."""

from crossbayes.commands.main import main

raise SystemExit(main())
