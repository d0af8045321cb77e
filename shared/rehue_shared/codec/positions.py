"""Keypoints in few bits: positions as a sorted set of grid cells (Elias-Fano), size and angle in one byte."""

import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.wire.reader import Reader

GRID = 256  # cells along each side: a position is off by at most 0.2% of the image
_CELLS = GRID * GRID
_LARGEST_OCTAVE, _LEVELS_PER_OCTAVE = -2.5, 2.5  # 16 sizes, from 1/6 of the longer side down to 1/360 of it


def cells_of(points: Floats) -> Integers:
    """Return the cell, row * GRID + column, of each of (n, 2) points."""
    column, row = np.clip(points * GRID, 0, GRID - 1).astype(np.int64).T
    return np.asarray(row * GRID + column)


def centers_of(cells: Integers) -> Floats:
    """Return the (n, 2) points in the middle of cells."""
    return np.asarray((np.column_stack([cells % GRID, cells // GRID]) + 0.5) / GRID)


def encode_cells(cells: Integers) -> bytes:
    """Code ascending cells, which may repeat, in about 2 + log2(GRID² / n) bits each. Their number is not written."""
    low_bits, high_length = _layout(len(cells))
    lows = (cells[:, None] >> np.arange(low_bits)[::-1]) & 1
    highs = np.zeros(high_length, np.uint8)
    highs[(cells >> low_bits) + np.arange(len(cells))] = 1
    return np.packbits(np.append(lows, highs)).tobytes()


def read_cells(reader: Reader, count: int) -> Integers:
    """Read the `count` cells that `encode_cells` wrote."""
    low_bits, high_length = _layout(count)
    bits = np.unpackbits(reader.array("u1", (count * low_bits + high_length + 7) // 8))
    lows = bits[: count * low_bits].reshape(count, low_bits) @ (1 << np.arange(low_bits)[::-1])
    ones = np.flatnonzero(bits[count * low_bits :])
    reader.require(len(ones) == count and (ones < high_length).all(), "its positions do not add up")
    return np.asarray((ones - np.arange(count)) << low_bits | lows)


def encode_shapes(sizes: Floats, angles: Floats) -> Bytes:
    """Return one byte a keypoint: its size level in the high four bits, its angle in 16ths of a turn in the low."""
    levels = np.clip(np.rint((_LARGEST_OCTAVE - np.log2(sizes)) * _LEVELS_PER_OCTAVE), 0, 15)
    return np.asarray(levels * 16 + np.rint(angles * 16) % 16, np.uint8)


def decode_shapes(shapes: Bytes) -> tuple[Floats, Floats]:
    """Return the sizes and the angles that `encode_shapes` rounded."""
    return 2 ** (_LARGEST_OCTAVE - (shapes >> 4) / _LEVELS_PER_OCTAVE), (shapes & 15) / 16


def _layout(count: int) -> tuple[int, int]:
    """Return how many low bits of each cell are written plainly, and the length of the high parts in unary."""
    if count == 0:
        return 0, 0
    low_bits = (_CELLS // count).bit_length() - 1
    return low_bits, count + (_CELLS >> low_bits) - 1
