"""An rANS coder for groups of integers that gather around zero. Unlike Huffman's, it can spend under a bit on each.

Each group has a `spread` from 0 to 15, which names a two-sided geometric distribution. Spread 0 is a group of zeros.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from rehue_shared.arrays import Integers
from rehue_shared.errors import MessageError

LARGEST = 1023  # in magnitude
_PRECISION = 20  # bits of a probability
_LOW = 1 << 24  # the state stays in [_LOW, 256 * _LOW)
_STATE_BYTES = 4
_UNIT = 128  # with spread s, each magnitude is 2**s / (2**s + _UNIT) times as likely as the one before


def choose_spreads(counts: Integers, magnitudes: Integers) -> tuple[Integers, float]:
    """Return the best spread for each group, given its size and its sum of magnitudes, and about the bytes in all."""
    ratio = 1 / (1 + _UNIT / 2.0 ** np.arange(1, 16))
    bits = np.outer(counts, np.log2((1 + ratio) / (1 - ratio))) - np.outer(magnitudes, np.log2(ratio))
    coded = magnitudes > 0
    return (bits.argmin(axis=1) + 1) * coded, float(bits.min(axis=1) @ coded) / 8 + _STATE_BYTES


def pack(groups: Sequence[Integers], spreads: Sequence[int]) -> bytes:
    """Code groups of integers within ±LARGEST."""
    state, written = _LOW, bytearray()
    for group, spread in zip(groups[::-1], spreads[::-1], strict=True):  # the decoder reads last in, first out
        if not spread:
            continue
        shares, starts = _distribution(spread)
        for symbol in (group[::-1] + LARGEST).tolist():
            share = shares[symbol]
            while state >= share * (256 * _LOW >> _PRECISION):
                written.append(state & 255)
                state >>= 8
            state = (state // share << _PRECISION) + state % share + starts[symbol]
    return state.to_bytes(_STATE_BYTES) + written[::-1]


def unpack(data: bytes, counts: Sequence[int], spreads: Sequence[int]) -> Integers:
    """Return the groups' integers, end to end. They must use up `data` exactly."""
    state, position = int.from_bytes(data[:_STATE_BYTES]), _STATE_BYTES
    symbols = []
    for count, spread in zip(counts, spreads, strict=True):
        if not spread:
            symbols += [LARGEST] * count
            continue
        shares, starts = _distribution(spread)
        for _ in range(count):
            slot = state & ((1 << _PRECISION) - 1)
            symbol = bisect_right(starts, slot) - 1
            symbols.append(symbol)
            state = shares[symbol] * (state >> _PRECISION) + slot - starts[symbol]
            while state < _LOW and position < len(data):
                state = state << 8 | data[position]
                position += 1
    if state != _LOW or position != len(data):
        raise MessageError("The swatch is cut or damaged.")
    return np.asarray(np.array(symbols) - LARGEST)


@cache
def _distribution(spread: int) -> tuple[list[int], list[int]]:
    """Each symbol's share of 2**_PRECISION and where it starts. All in integers, so that every machine agrees."""
    tail = [1 << 32]
    for _ in range(LARGEST):
        tail.append((tail[-1] << spread) // ((1 << spread) + _UNIT))
    weights = np.array(tail[:0:-1] + tail, np.int64)
    shares = 1 + weights * ((1 << _PRECISION) - len(weights)) // weights.sum()
    shares[LARGEST] += (1 << _PRECISION) - shares.sum()
    return shares.tolist(), [0, *accumulate(shares.tolist())]
