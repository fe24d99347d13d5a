"""Starts Dredge and the engines that it is tested and timed beside."""

import os
from pathlib import Path

ROOT = Path(__file__).parent.parent
INSTALLED = Path(os.environ.get("DREDGE_PEERS", ROOT / ".peers"))
SHARED = Path(os.environ.get("DREDGE_SHARED", ROOT.parent / "shared"))
