"""Keypoints as the geometric check wants them, and as the library stores them."""

from dataclasses import dataclass

import numpy as np

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.codec.positions import GRID

_SIZE_LEVELS = 24  # to the octave, downward from the image's longer side


def extent(aspect: float) -> Floats:
    """Return an image's width and height in units of its longer side."""
    return np.array([min(1, aspect), min(1, 1 / aspect)])


@dataclass(frozen=True)
class Keypoints:
    """An image's features in the complex plane, in units of its longer side, so that a similarity is a product."""

    places: Floats
    """(n,) x + iy."""
    frames: Floats
    """(n,) size times e^(i angle)."""
    coefficients: Floats
    """(n, COEFFICIENTS)."""

    @classmethod
    def of(cls, points: Floats, sizes: Floats, angles: Floats, coefficients: Floats, aspect: float) -> "Keypoints":
        """Convert from the units of `Features`."""
        return cls(points @ (extent(aspect) * (1, 1j)), sizes * np.exp(2j * np.pi * angles), coefficients)


def pack_keypoints(points: Floats, sizes: Floats, angles: Floats) -> Bytes:
    """Return (n, 4) bytes: x, y, size and angle."""
    levels = np.column_stack([points * GRID, 0.5 - np.log2(sizes) * _SIZE_LEVELS, (angles * 256 + 0.5) % 256])
    return np.asarray(np.clip(levels, 0, 255), np.uint8)


def unpack_keypoints(packed: Bytes) -> tuple[Floats, Floats, Floats]:
    """Return the points, sizes and angles that `pack_keypoints` rounded."""
    return (packed[:, :2] + 0.5) / GRID, np.exp2(packed[:, 2] / -_SIZE_LEVELS), packed[:, 3] / 256
