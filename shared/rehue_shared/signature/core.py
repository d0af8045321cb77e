"""The core of a signature: a photo summed up in 206 colors. It is all that `auto` sends.

Each color is the mean of a group of pixels, and the groups are chosen by rank. So the core barely moves between the
shots of a burst, and adjusting its colors predicts the core of the adjusted photo. docs/wire-core.md has the layout.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Integers
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.signature.samples import split_cells, visible_pixels

CORE_SIDE = 384
"""The long side of the preview to measure."""
_FINE = 288  # the square of picked pixels that gives the tails: averaging would erase small highlights
_COARSE = 96  # the square of averaged pixels that gives all else, so that noise matters little

_LOWER_RUNGS = (0, 0.0005, 0.002, 0.007, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4)
RUNGS = (*_LOWER_RUNGS, 0.5, *(1 - cut for cut in reversed(_LOWER_RUNGS)))
"""Where the ladder cuts the ranks of luma: finely at the ends, which tell the black and white points."""
_TAIL_CUTS = (0, 0.0005, 0.005, 0.03)
_VIVID_CUTS = (0, 0.005, 0.05)
_EDGE_CUTS = (0.5, 0.95, 1)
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
CORE_COLORS = EDGES.stop
CORE_BYTES = 3 * CORE_COLORS


@dataclass(frozen=True, eq=False)
class Core:
    """What the server learns of a photo's colors."""

    colors: Bytes
    """(206, 3) sRGB: the palette, the ladder, the tails, the vivid colors and the edges."""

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
    fine = cv2.resize(visible_pixels(preview), (_FINE, _FINE), interpolation=cv2.INTER_NEAREST_EXACT)
    coarse = cv2.resize(fine, (_COARSE, _COARSE), interpolation=cv2.INTER_AREA)
    pixels = coarse.reshape(-1, 3)
    brightness, warmth, greenness = _keys(pixels)
    colors = [
        *_palette(coarse),
        *_band_means(_ordered(pixels, brightness), RUNGS),
        *_tails(fine),
        *_end_means(_ordered(pixels, warmth), _VIVID_CUTS),
        *_end_means(_ordered(pixels, greenness), _VIVID_CUTS),
        *_edge_sides(coarse, brightness.reshape(_COARSE, _COARSE)),
    ]
    return Core(np.rint(colors).astype(np.uint8))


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


def _palette(coarse: Bytes) -> list[_Color]:
    groups = split_cells(coarse)
    for key, parts in enumerate((4, 2, 2)):
        groups = _ordered(groups, _keys(groups)[key]).reshape(len(groups) * parts, -1, 3)
    return [cv2.mean(group[None])[:3] for group in groups]


def _tails(fine: Bytes) -> list[_Color]:
    red, green, blue = cv2.split(fine)
    colors = []
    for key in (red, green, blue, cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)):
        # With the key as its top byte a pixel is one number, and sorting numbers is several times faster than argsort.
        numbers = np.sort(cv2.merge([red, green, blue, key]).view("<u4"), axis=None)
        colors += _end_means(numbers.view(np.uint8).reshape(-1, 4), _TAIL_CUTS)
    return colors


def _edge_sides(coarse: Bytes, brightness: Integers) -> list[_Color]:
    """Pair each pixel with its neighbor below and to the right, and rank the pairs by their step in luma."""
    here, there = coarse[:-1, :-1].reshape(-1, 3), coarse[1:, 1:].reshape(-1, 3)
    step = (brightness[1:, 1:] - brightness[:-1, :-1]).ravel()
    dark, bright = np.where(step[:, None] < 0, (there, here), (here, there))
    return [color for side in (dark, bright) for color in _band_means(_ordered(side, np.abs(step)), _EDGE_CUTS)]
