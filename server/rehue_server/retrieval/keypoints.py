"""Keypoints in the complex plane, where turning and scaling is a product, and their packed form."""

import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers, Mask
from rehue_shared.records import record

TWIST = 0.6  # how far two estimates of a change of size and angle may differ, as a share of either
SKEW = 0.45  # how far a tilted view may stray from a similarity, as a share of the distance between two keypoints
_SIZE_LEVELS = 24  # to the octave, downward from the image's longer side
_PLACES = ((np.arange(256) + 0.5) / 256).astype(np.float32)
_SIZES = np.exp2(np.arange(256) / -_SIZE_LEVELS).astype(np.float32)
_DIRECTIONS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


def extent(aspect: float) -> Floats:
    """Return an image's width and height in units of its longer side."""
    return np.array([min(1, aspect), min(1, 1 / aspect)])


@record
class Keypoints:
    """Keypoints in units of their image's longer side."""

    places: Floats
    """x + iy."""
    frames: Floats
    """The size times e^(i angle)."""

    @classmethod
    def of(cls, points: Floats, sizes: Floats, angles: Floats, aspect: float) -> "Keypoints":
        """Convert from the units of `Features`."""
        places, frames = points @ (extent(aspect) * (1, 1j)), sizes * np.exp(2j * np.pi * angles)
        return cls(places.astype(np.complex64), frames.astype(np.complex64))

    @classmethod
    def unpack(cls, packed: Bytes) -> "Keypoints":
        """Read what `pack` rounded."""
        x, y, size, angle = packed.T
        return cls(_PLACES.take(x) + 1j * _PLACES.take(y), _SIZES.take(size) * _DIRECTIONS.take(angle))

    def pack(self) -> Bytes:
        """Return (n, 4) bytes: x, y, size and angle."""
        sizes = np.rint(-np.log2(np.abs(self.frames)) * _SIZE_LEVELS)
        angles = np.rint(np.angle(self.frames) * 128 / np.pi) % 256
        levels = np.column_stack([self.places.real * 256, self.places.imag * 256, sizes, angles])
        return np.asarray(np.clip(levels, 0, 255), np.uint8)

    def __getitem__(self, rows: Integers) -> "Keypoints":
        return Keypoints(self.places.take(rows), self.frames.take(rows))


def agree(photo: Keypoints, reference: Keypoints, first: Integers, second: Integers) -> Mask:
    """Whether two matches can belong to one view of a flat object. Match i pairs photo[i] with reference[i].

    A match alone implies a similarity. Two agree if theirs are alike, and explain the line between their keypoints.
    Two matches at one place, such as those of a keypoint with two orientations, confirm nothing.
    """
    turns = photo.frames / reference.frames
    one, other = turns.take(first), turns.take(second)
    turn = (one + other) / 2
    seen = photo.places.take(first) - photo.places.take(second)
    expected = turn * (reference.places.take(first) - reference.places.take(second))
    return np.asarray((np.abs(one - other) < TWIST * np.abs(turn)) & (np.abs(seen - expected) < SKEW * np.abs(seen)))
