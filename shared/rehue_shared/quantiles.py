"""Quantiles of a few thousand values. NumPy's own take ten times as long at that size, and import `numpy.ma`."""

from typing import Any

import numpy as np

from rehue_shared.arrays import Floats


def quantile(values: Floats, share: float) -> Any:
    """Return the level that `share` of the values lie below, along the first axis, as `np.quantile` does."""
    ordered = np.sort(values, axis=0)
    below, between = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(below)], ordered[int(below) + (between > 0)]
    return low + (high - low) * between


def median(values: Floats) -> Any:
    """Return the median along the first axis."""
    return quantile(values, 0.5)
