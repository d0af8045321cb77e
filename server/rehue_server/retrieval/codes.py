"""The 16-byte code in a posting: where a feature lies within its word's cell, then its packed keypoint.

Each of the 32 coefficients of the offset from the word's center gets one bit for each of three thresholds that it
passes. The number of bits in which two codes differ is then a coarse L1 distance between their descriptors.
"""

import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers

_THRESHOLDS = (-0.45, 0.0, 0.45)  # in steps: about the quartiles of an offset


def offset_bits(offsets: Floats) -> Integers:
    """Code (n, 32) offsets as (3, n) uint32, a row for each threshold."""
    return np.array([np.packbits(offsets > threshold) for threshold in _THRESHOLDS]).view(np.uint32)


def posting_codes(offsets: Floats, keypoints: Bytes) -> Bytes:
    """Return the (n, 16) codes of (n, 32) offsets and (n, 4) packed keypoints."""
    return np.hstack([np.ascontiguousarray(offset_bits(offsets).T).view(np.uint8), keypoints])


def code_distances(codes: Bytes, bits: Integers, asked: Integers) -> Bytes:
    """Return the Hamming distance, 0..96, between each code and column `asked` of `offset_bits`."""
    stored = codes.view(np.uint32)
    first, second, third = (np.bitwise_count(stored[:, row] ^ sent.take(asked)) for row, sent in enumerate(bits))
    return np.asarray(first + second + third)


def code_keypoints(codes: Bytes, rows: Integers) -> Bytes:
    """Return the (n, 4) packed keypoints in some rows of codes."""
    return codes.view(np.uint32)[:, -1][rows, None].view(np.uint8)
