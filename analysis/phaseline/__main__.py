"""`python -m phaseline` is `phaseline-analyze`."""

from phaseline.cli import main

raise SystemExit(main())
