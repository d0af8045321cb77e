"""How much memory a command needs."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# A parent of its own measures the command, since the system reports only the largest of all children so far.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))"
)


def peak_megabytes(command: Sequence[str | Path]) -> int:
    """Return the largest resident size that a command reaches."""
    parent = subprocess.run([sys.executable, "-c", _PEAK, *command], check=True, capture_output=True)
    return round(int(parent.stdout) / 1e6)
