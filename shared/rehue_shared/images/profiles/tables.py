"""Per-channel functions as tables, and the steps between integer samples and floats, at the speed of OpenCV."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

from rehue_shared.arrays import Floats

Step = Callable[[NDArray[Any]], NDArray[Any]]
"""Takes a strip (rows, width, 3) and returns another. Steps pass integer samples or floats, as their tables hold."""

FINE = 65536
"""The entries of a table that floats are looked up in."""

_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def full_scale(dtype: np.dtype[Any]) -> int:
    """Return the sample that stands for white, or for opaque."""
    return 256**dtype.itemsize - 1 if dtype in _DEPTHS else 1


def ramp(count: int) -> Floats:
    """Return evenly spaced grays (1, count, 3) from black to white."""
    return np.linspace(0, 1, count, dtype=np.float32).repeat(3).reshape(1, count, 3)


def quantize(
    values: Floats, dtype: np.dtype[Any], low: float = 0, high: float = 1, *, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Clip values to low..high, and round them to the whole range of `dtype`. Floats are only clipped."""
    if dtype not in _DEPTHS:
        return values.clip(low, high, out=out)
    scale = full_scale(dtype) / (high - low)
    # OpenCV's one call from Python that scales, rounds and saturates in a single vectorized pass.
    return cv2.addWeighted(values, scale, values, 0, -low * scale, dst=out, dtype=_DEPTHS[dtype])


def sample_lookup(table: NDArray[Any], dtype: DTypeLike = np.float32) -> Step:
    """Return the step that looks up uint8 or uint16 samples in a table (1, 256 or 65536, 3)."""
    table = np.asarray(table, dtype)
    if (table[..., 0] == table[..., 1]).all() and (table[..., 1] == table[..., 2]).all():
        table = table[..., 0]  # one table for all channels is twice as fast
    table = np.ascontiguousarray(table)
    return lambda samples: cv2.LUT(samples, table)


def float_lookup(table: Floats, low: float, high: float) -> Step:
    """Return the step that clips floats to low..high and interpolates them in a table (1, FINE, 3) of that span."""
    entry = sample_lookup(table)
    slope = sample_lookup(np.diff(table, axis=1, append=table[:, -1:]))

    def interpolate(values: Floats) -> Floats:
        places = (values.clip(low, high) - np.float32(low)) * np.float32((FINE - 1) / (high - low))
        below = places.astype(np.uint16)
        return cv2.add(entry(below), slope(below) * (places - below))

    return interpolate
