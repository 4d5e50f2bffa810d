"""`python -m dtels.app`, for launchers such as torchrun."""

import sys

from dtels.app.cli import main

sys.exit(main())
