"""The code in a posting: where a feature lies within its word's cell, and its keypoint."""

import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers

_THRESHOLDS = np.array([-0.45, 0.0, 0.45], np.float32)  # in steps: about the quartiles of a residual
_RESIDUAL_BYTES = 12


def residual_bits(residuals: Floats) -> Bytes:
    """Code (..., 32) offsets from a word's center in 12 bytes, one bit for each threshold that a coefficient passes.

    The number of bits in which two codes differ is then the L1 distance of the offsets, coarsely quantized.
    """
    return np.concatenate([np.packbits(residuals > threshold, axis=-1) for threshold in _THRESHOLDS], axis=-1)


def code_distances(codes: Bytes, bits: Bytes, asked: Integers) -> Integers:
    """Return the Hamming distance between each of (n, 16) codes and the row of (m, 12) `bits` that it answers."""
    stored, sent = codes.view(np.uint32), bits.view(np.uint32)
    return np.asarray(sum(np.bitwise_count(stored[:, part] ^ sent[:, part].take(asked)) for part in range(3)))
