"""A function of 8-bit colors, computed only for the colors that occur.

A photo of twelve million pixels has a few hundred thousand colors. Looking them up costs the same whatever the
function does, and unlike an interpolated 3D table it is exact.
"""

import threading
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from rehue_shared.arrays import Bytes

# A color, read as a number, is divided by this: the remainder is its slot, and the quotient its tag. So neighbors
# share the processor's cache lines. The table takes 2 MB, and at this size the colors of one slot lie far apart.
_SLOTS = np.uint32(498_602)
_COLOR_BYTES = np.uint32(0xFFFFFF)
_NO_TAG = (~_COLOR_BYTES // _SLOTS - 1) << 24  # an opaque pixel's quotient is one of the next 35
_SPARE = 32  # OpenCV rounds a row's last few pixels in another way, and a color must not depend on its place in one

_Words = NDArray[np.uint32]


class ColorCache:
    """A hash table in which a color displaces whichever had its slot. Several threads may share it."""

    def __init__(self, compute: Callable[[Bytes], Sequence[Bytes]], *, results: int, batch: int) -> None:
        """`compute` takes colors (rows, at most `batch`, 3) and gives `results` arrays (rows, the same, 4).

        The cache takes the fourth byte of the first for its tag, which tells whose entry a slot holds.
        """
        self._compute, self._results, self._batch = compute, results, batch
        self._of_thread = threading.local()

    def look_up(self, pixels: Bytes) -> list[Bytes]:
        """Return what `compute` gives for pixels (rows, width, 3)."""
        tables = self._tables()
        colors = _as_words(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA))
        tags = colors // _SLOTS
        slots = (colors - tags * _SLOTS).astype(np.intp)
        tags <<= 24
        found = [table.take(slots, mode="wrap") for table in tables]  # the fastest mode
        missing = np.flatnonzero((tags ^ found[0]) > _COLOR_BYTES)
        if len(missing):
            computed, slots = self._computed(colors[missing]), slots[missing]
            computed[0] = computed[0] & _COLOR_BYTES | tags[missing]
            for table, result, words in zip(tables, found, computed, strict=True):
                table[slots] = result[missing] = words
        return [result.view(np.uint8).reshape(*pixels.shape[:2], 4) for result in found]

    def _computed(self, colors: _Words) -> list[_Words]:
        count = len(colors) + _SPARE
        rows = -(-count // self._batch)
        padded = np.zeros((rows, -(-count // rows)), np.uint32)
        padded.ravel()[: len(colors)] = colors
        results = self._compute(cv2.cvtColor(padded.view(np.uint8).reshape(rows, -1, 4), cv2.COLOR_RGBA2RGB))
        return [_as_words(result)[: len(colors)] for result in results]

    def _tables(self) -> list[_Words]:
        if not hasattr(self._of_thread, "tables"):
            self._of_thread.tables = [np.full(_SLOTS, _NO_TAG) for _ in range(self._results)]
        tables: list[_Words] = self._of_thread.tables
        return tables


def _as_words(pixels: Bytes) -> _Words:
    return pixels.view("<u4").ravel()
