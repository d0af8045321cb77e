"""Names for the kinds of array that pass between modules. Docstrings give their shapes."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
"""float32 for pixels and descriptors, float64 for geometry and small systems of equations."""
Integers = NDArray[np.integer[Any]]
"""Indices and counts, of any width."""
Mask = NDArray[np.bool_]
Element = TypeVar("Element", bound=np.generic)
"""For a function that gives back the element type that it was given."""
