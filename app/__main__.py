"""`python -m dtels.app`, for launchers such as torchrun."""

import sys

from .cli import main

sys.exit(main())
