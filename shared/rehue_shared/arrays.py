"""Names for the kinds of array that pass between modules. Docstrings give their shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations promise no element type, so these names inform the reader more than the type checker.
Bytes = NDArray[Any]
"""uint8."""
Floats = NDArray[Any]
"""float32 for pixels and descriptors, float64 for geometry and small systems of equations."""
Integers = NDArray[Any]
"""Indices and counts, of any width."""
Mask = NDArray[np.bool_]
