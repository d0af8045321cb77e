"""The core of a signature: a photo summed up in 206 colors. It is all that `auto` sends.

Each color is the mean of a group of pixels, and the groups are chosen by rank. So the core barely moves between the
shots of a burst, and adjusting its colors predicts the core of the adjusted photo. docs/wire-core.md has the layout.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.signature.samples import split_cells, visible_pixels

CORE_SIDE = 256
"""The long side of the preview to measure."""
_SQUARE = 192  # every photo is averaged to this square, so its size and its noise matter little

_LOWER_RUNGS = np.array([0, 0.0003, 0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4])
RUNGS = np.concatenate([_LOWER_RUNGS, [0.5], 1 - _LOWER_RUNGS[::-1]])
"""Where the ladder cuts the ranks of luma: finely at the ends, which tell the black and white points."""
_TAIL_CUTS = np.array([0, 0.0005, 0.005, 0.03, 0.97, 0.995, 0.9995, 1])
_VIVID_CUTS = np.array([0, 0.005, 0.05, 0.95, 0.995, 1])
_EDGE_CUTS = np.array([0.5, 0.95, 1])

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
    square = cv2.resize(visible_pixels(preview), (_SQUARE, _SQUARE), interpolation=cv2.INTER_AREA)
    pixels = square.reshape(-1, 3)
    brightness, warmth, greenness = _keys(pixels)
    red, green, blue = pixels.T
    largest, smallest = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    groups = [
        _palette(square[::2, ::2]),
        _band_means(pixels, brightness, RUNGS),
        *(_end_means(pixels, key, _TAIL_CUTS) for key in (red, green, blue, largest, smallest)),
        *(_end_means(pixels, key, _VIVID_CUTS) for key in (warmth, greenness)),
        _edge_sides(pixels, brightness),
    ]
    return Core(np.rint(np.concatenate(groups)).astype(np.uint8))


def _keys(pixels: Bytes) -> tuple[Integers, Integers, Integers]:
    """Return luma, warmth and greenness as 16-bit integers, which sort fast and alike on every machine."""
    red, green, blue = np.moveaxis(pixels, -1, 0).astype(np.int16, order="C")
    return 38 * red + 75 * green + 15 * blue, red - blue, 2 * green - red - blue


def _palette(square: Bytes) -> Floats:
    groups = split_cells(square)
    for axis, parts in enumerate((4, 2, 2)):
        order = np.argsort(_keys(groups)[axis], axis=1, kind="stable")
        order += np.arange(len(groups))[:, None] * groups.shape[1]
        groups = groups.reshape(-1, 3).take(order.reshape(len(groups) * parts, -1), axis=0)
    means: Floats = groups.mean(axis=1)
    return means


def _ranked_bands(key: Integers, cuts: Floats) -> list[Integers]:
    """Return the indices whose rank by `key` lies between each two neighboring cuts, which are fractions."""
    return np.split(np.argsort(key, kind="stable"), np.rint(cuts * len(key)).astype(int))[1:-1]


def _means(pixels: Bytes, bands: list[Integers]) -> Floats:
    return np.array([cv2.mean(pixels.take(band, axis=0)[None])[:3] for band in bands])


def _band_means(pixels: Bytes, key: Integers, cuts: Floats) -> Floats:
    return _means(pixels, _ranked_bands(key, cuts))


def _end_means(pixels: Bytes, key: Integers, cuts: Floats) -> Floats:
    """Return the mean color of each band but the middle one."""
    bands = _ranked_bands(key, cuts)
    del bands[len(bands) // 2]
    return _means(pixels, bands)


def _edge_sides(pixels: Bytes, brightness: Integers) -> Floats:
    """Pair each pixel of every second row and column with the one two steps down and to the right."""
    places = np.arange(len(pixels)).reshape(_SQUARE, _SQUARE)[::2, ::2]
    here, there = places[:-1, :-1].ravel(), places[1:, 1:].ravel()
    step = brightness[there] - brightness[here]
    dark, bright = np.where(step < 0, (there, here), (here, there))
    bands = _ranked_bands(np.abs(step), _EDGE_CUTS)
    return _means(pixels, [side[band] for side in (dark, bright) for band in bands])
