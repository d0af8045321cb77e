"""The core of a signature: a photo summed up in 214 colors. It is all that `auto` sends.

Each color is the mean of a group of pixels, and the groups are chosen by rank. So the core barely moves between the
shots of a burst, and adjusting its colors predicts the core of the adjusted photo.
docs/internals/wire-core.md has the layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.signature.samples import split_cells, visible_pixels

CORE_SIDE = 384
"""The long side of the preview to measure."""
_SQUARE = 84  # photos are averaged to this; larger would see smaller highlights, but also noise and JPEG's ringing

# Ranks, as fractions. They are dense at the ends, which tell the black and white points.
_LOWER_RUNGS = (0, 0.001, 0.003, 0.008, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4)
_RUNGS = (*_LOWER_RUNGS, 0.5, *(1 - cut for cut in reversed(_LOWER_RUNGS)))
_TAIL_CUTS = (0, 0.001, 0.007, 0.04)
_VIVID_CUTS = (0, 0.005, 0.05)
_EDGE_CUTS = (0.5, 0.95, 1)
_PEAK_RANKS = (0.00003, 0.0005, 0.005, 0.02, 0.98, 0.995, 0.9995, 0.99997)
_Color = Sequence[float]

PALETTE = slice(0, 144)
"""9 cells × 4 bands of luma × 2 of warmth × 2 of greenness. Each color stands for an equal share of the photo."""
LADDER = slice(144, 164)
"""20 bands of luma over the whole photo, darkest first."""
TAILS = slice(164, 194)
"""The 3 lowest and 3 highest bands of red, green, blue, the largest channel and the smallest."""
VIVID = slice(194, 202)
"""The 2 lowest and 2 highest bands of warmth and of greenness."""
EDGES = slice(202, 206)
"""The dark sides of soft and of hard edges, then their bright sides."""
PEAKS = slice(206, 214)
"""Each channel's 4 lowest and 4 highest quantiles, before averaging. In a finished photo they touch black and white."""
CORE_COLORS = PEAKS.stop
CORE_BYTES = 3 * CORE_COLORS


@dataclass(frozen=True, eq=False)
class Core:
    """What the server learns of a photo's colors."""

    colors: Bytes
    """(214, 3) sRGB: the palette, the ladder, the tails, the vivid colors, the edges and the peaks."""

    def parts(self) -> dict[str, int]:
        """Return the bytes spent on each cell's colors, and on those of the whole photo."""
        samples = self.colors[PALETTE].size
        return {"samples": samples, "statistics": CORE_BYTES - samples}

    def to_bytes(self) -> bytes:
        return self.colors.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) != CORE_BYTES:
            raise MessageError(f"A signature's core has {CORE_BYTES} bytes, but this one has {len(data)}.")
        return cls(np.frombuffer(data, np.uint8).reshape(CORE_COLORS, 3))


def measure_core(preview: Preview) -> Core:
    """Sum up a preview that is `CORE_SIDE` long, or the whole photo if that is smaller."""
    visible = visible_pixels(preview)
    square = cv2.resize(visible, (_SQUARE, _SQUARE), interpolation=cv2.INTER_AREA)
    pixels = square.reshape(-1, 3)
    brightness, warmth, greenness = _keys(pixels)
    colors = [
        *_band_means(_ordered(pixels, brightness), _RUNGS),
        *_tails(square),
        *_end_means(_ordered(pixels, warmth), _VIVID_CUTS),
        *_end_means(_ordered(pixels, greenness), _VIVID_CUTS),
        *_edge_sides(square, brightness.reshape(_SQUARE, _SQUARE)),
    ]
    return Core(np.rint(np.concatenate([_palette(square), colors, _peaks(visible)])).astype(np.uint8))


def _keys(pixels: Bytes) -> tuple[Integers, Integers, Integers]:
    """Return luma, warmth and greenness as integers, which sort alike on every machine."""
    red, green, blue = np.moveaxis(pixels, -1, 0).astype(np.int16, order="C")
    return 38 * red + 75 * green + 15 * blue, red - blue, 2 * green - red - blue


def _ordered(pixels: Bytes, key: Integers) -> Bytes:
    """Sort pixels (..., n, 3) along n by `key` (..., n). Ties keep their order."""
    order = np.argsort(key, kind="stable")
    starts = np.arange(0, key.size, key.shape[-1]).reshape(*key.shape[:-1], 1)
    return pixels.reshape(-1, 3).take(order + starts, axis=0)  # much faster than take_along_axis


def _band_means(ordered: Bytes, cuts: Sequence[float]) -> list[_Color]:
    """Return the mean color between each two neighboring cuts, which are fractions of the pixels' number."""
    bounds = [round(cut * len(ordered)) for cut in cuts]
    return [cv2.mean(ordered[None, start:stop])[:3] for start, stop in pairwise(bounds)]


def _end_means(ordered: Bytes, cuts: Sequence[float]) -> list[_Color]:
    """Return the bands between `cuts`, then the same bands counted from the other end. The lowest comes first."""
    return _band_means(ordered, cuts) + _band_means(ordered, [1 - cut for cut in reversed(cuts)])


def _palette(square: Bytes) -> Floats:
    groups = split_cells(square)
    for key, parts in enumerate((4, 2, 2)):
        groups = _ordered(groups, _keys(groups)[key]).reshape(len(groups) * parts, -1, 3)
    means: Floats = cv2.reduce(groups, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[:, 0] / groups.shape[1]
    return means


def _tails(square: Bytes) -> list[_Color]:
    red, green, blue = cv2.split(square)
    colors = []
    for key in (red, green, blue, cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)):
        # With the key as its top byte a pixel is one number, and sorting numbers is several times faster than argsort.
        numbers = np.sort(cv2.merge([red, green, blue, key]).view("<u4"), axis=None)
        colors += _end_means(numbers.view(np.uint8).reshape(-1, 4), _TAIL_CUTS)
    return colors


def _edge_sides(square: Bytes, brightness: Integers) -> list[_Color]:
    """Pair each pixel with its neighbor below and to the right, and rank the pairs by their step in luma."""
    here, there = square[:-1, :-1].reshape(-1, 3), square[1:, 1:].reshape(-1, 3)
    step = (brightness[1:, 1:] - brightness[:-1, :-1]).ravel()
    order = np.argsort(np.abs(step), kind="stable")
    dark = order + len(step) * (step[order] < 0)
    both = np.concatenate([here, there])
    sides = both.take(dark, axis=0), both.take(dark - len(step), axis=0)  # a negative index finds the other side
    return [color for side in sides for color in _band_means(side, _EDGE_CUTS)]


def _peaks(pixels: Bytes) -> Integers:
    counts = [cv2.calcHist([pixels], [channel], None, [256], [0, 256]).cumsum() for channel in range(3)]
    return np.array([below.searchsorted(np.multiply(_PEAK_RANKS, below[-1])) for below in counts]).T
