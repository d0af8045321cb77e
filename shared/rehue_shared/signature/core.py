"""The core of a signature: a photo summed up in a palette and a few more colors. It is all that `auto` sends.

Nothing in it says where a color lies from left to right, so no picture can be made of it. It consists of colors, and
not of histograms, so that adjusting them predicts the core of the adjusted photo. White areas count apart from all
else: a blown sky, a label or a frame says nothing about the light. docs/internals/wire-core.md has the layout.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import largest_channel, luma, smallest_channel, to_bytes, to_floats
from rehue_shared.errors import MessageError
from rehue_shared.images import Preview
from rehue_shared.signature.samples import visible_pixels

CORE_SIDE = 384
"""The long side of the preview to measure."""
RANKS = (0.0001, 0.001, 0.005, 0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98, 0.995, 0.999, 0.9999)

_SPLITS = (0, 1, 2, 0, 1, 2, 0)  # the keys by which the palette is halved in turn: brightness, warmth, greenness
_EDGE_POWERS = 3
PALETTE_COLORS = 2 ** len(_SPLITS)
_COLORS = PALETTE_COLORS + len(RANKS) + 2 * _EDGE_POWERS
_TRAIT_POWERS = np.array([4, 2, 1], np.float32)  # a trait is stored as this root of it
_TRAITS = len(_TRAIT_POWERS)
_SIZES = (3 * _COLORS, 3 * len(RANKS), _TRAITS * (PALETTE_COLORS + 1))
CORE_BYTES = sum(_SIZES)

_WHITE = (236, 250)  # a pixel's smallest channel, from where it starts to count as white to where it does in full
_LEAST_WEIGHT = 1e-4  # of a white pixel, so that a blank page has a palette too
_GRAY_SPREAD = 0.012  # between the channels of a color: what compression adds to a gray photo
_SAMPLE_RANKS = (np.arange(64) + 0.5) / 64
_SIDE = 48  # of the square that a photo is averaged to; larger would see finer texture, but also the resolution
_HEIGHTS = 1 - (np.arange(_SIDE, dtype=np.float32).repeat(_SIDE) + 0.5) / _SIDE
_WEIGHT_STEPS = np.linspace(_LEAST_WEIGHT, 1, 16)


@dataclass(frozen=True, eq=False)
class Core:
    """What the server learns of a photo. All values lie in 0..1. Leading axes, if any, count photos."""

    colors: Floats
    """(149, 3) sRGB: the palette, the quantiles and the edges."""
    levels: Floats
    """(15, 3): the quantiles of the pixels' smallest channel, luma and largest channel, at each of `RANKS`."""
    traits: Floats
    """(129, 3): the share, texture and height of each color of the palette, and then of white."""

    @property
    def palette(self) -> Floats:
        """(128, 3): the mean colors of groups of similar pixels."""
        return self.colors[..., :PALETTE_COLORS, :]

    @property
    def shares(self) -> Floats:
        """(128,): how much each color of the palette covers of all that is not white."""
        shares = self.traits[..., :-1, 0] + 1e-9
        normalized: Floats = shares / shares.sum(axis=-1, keepdims=True)
        return normalized

    @property
    def samples(self) -> Floats:
        """(64, 3): colors of one photo's palette, each repeated by its share, so that they stand for its pixels."""
        return self.palette[np.cumsum(self.shares).searchsorted(_SAMPLE_RANKS)]

    @property
    def quantiles(self) -> Floats:
        """(15, 3): each channel's level at each of `RANKS`."""
        return self.colors[..., PALETTE_COLORS : -2 * _EDGE_POWERS, :]

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """Each (3, 3): the dark sides and the bright sides of all edges, of clear ones, and of the strongest."""
        return self.colors[..., -2 * _EDGE_POWERS : -_EDGE_POWERS, :], self.colors[..., -_EDGE_POWERS:, :]

    @property
    def is_gray(self) -> bool:
        """Whether a single photo has no color."""
        return bool((largest_channel(self.palette) - smallest_channel(self.palette)).max() <= _GRAY_SPREAD)

    @classmethod
    def stacked(cls, cores: Sequence[Self]) -> Self:
        """Join single photos' cores along a leading axis."""
        return cls(*(np.array([getattr(core, field.name) for core in cores]) for field in fields(cls)))

    def recolored(self, change: Callable[[Floats], Floats]) -> Self:
        """Predict the core of the photo after a change of its colors.

        A level is no color. It moves as its gray does, and by as much more as the channels' quantiles do.
        """

        def as_grays(levels: Floats) -> Floats:
            return luma(change(levels.reshape(*levels.shape[:-2], -1, 1).repeat(3, axis=-1))).reshape(levels.shape)

        changed = replace(self, colors=change(self.colors))
        levels = as_grays(self.levels) + _levels_of(changed.quantiles) - as_grays(_levels_of(self.quantiles))
        return replace(changed, levels=levels.clip(0, 1))

    def parts(self) -> dict[str, int]:
        """Return the bytes spent on the palette, and on the rest."""
        samples = (3 + _TRAITS) * PALETTE_COLORS
        return {"samples": samples, "statistics": CORE_BYTES - samples}

    def to_bytes(self) -> bytes:
        """Return one core's bytes. Roots are stored, since small values need the finer steps."""
        parts = np.sqrt(self.colors), self.levels, self.traits ** (1 / _TRAIT_POWERS)
        return b"".join(to_bytes(part).tobytes() for part in parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) != CORE_BYTES:
            raise MessageError(f"A signature's core has {CORE_BYTES} bytes, but this one has {len(data)}.")
        return cls.from_codes(np.frombuffer(data, np.uint8))

    @classmethod
    def from_codes(cls, codes: Bytes) -> Self:
        """Read the bytes (..., CORE_BYTES) of any number of cores."""
        triples = np.split(to_floats(codes), np.cumsum(_SIZES)[:-1], axis=-1)
        colors, levels, traits = (part.reshape(*codes.shape[:-1], -1, 3) for part in triples)
        return cls(colors**2, levels, traits**_TRAIT_POWERS)


def measure_core(preview: Preview) -> Core:
    """Sum up a preview that is `CORE_SIDE` long, or the whole photo if that is smaller."""
    pixels = _without_frame(visible_pixels(preview))
    square = cv2.resize(pixels.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    weights = _content_weights(square)
    square /= 255
    planes = np.ascontiguousarray(square.reshape(-1, 3).T)
    values = np.vstack([planes, _texture(square).ravel(), _HEIGHTS])

    groups = _group(planes, weights.ravel())
    totals = np.bincount(groups, weights.ravel(), PALETTE_COLORS)
    means = np.array([np.bincount(groups, row, PALETTE_COLORS) for row in values * weights.ravel()]) / (totals + 1e-12)
    white = 1 - weights.ravel()
    traits = [
        np.vstack([totals / totals.sum(), means[3:]]).T,
        np.append(white.mean(), values[3:] @ white / (white.sum() + 1e-6)),
    ]
    quantiles, levels = np.hsplit(_quantiles(pixels, weights), 2)
    colors = [means[:3].T, quantiles, _edge_sides(square, weights)]
    return Core(*(np.vstack(rows, dtype=np.float32).clip(0, 1) for rows in (colors, [levels], traits)))


def _levels_of(colors: Floats) -> Floats:
    return np.stack([smallest_channel(colors), luma(colors), largest_channel(colors)], axis=-1)


def _without_frame(pixels: Bytes) -> Bytes:
    """Cut off white margins, as far as opposite sides both have them: a blown sky is no frame."""
    content = smallest_channel(pixels) < _WHITE[0]

    def inside(across: int) -> slice:
        lines = np.ravel(content.any(axis=across))
        margin = min(int(lines.argmax()), int(lines[::-1].argmax()))
        if margin and len(lines) > 2 * margin + 2:
            margin += 1  # the first line of the picture is mixed with the frame
        return slice(margin, len(lines) - margin)

    return pixels[inside(1), inside(0)]


def _content_weights(square: Floats) -> Floats:
    """Return (48, 48): 1, but nearly 0 in white areas and along them. Small lights count, as they tell the exposure."""
    least = cv2.dilate(cv2.erode(smallest_channel(square), np.ones((3, 3))), np.ones((5, 5)))
    weights: Floats = ((_WHITE[1] - least) / (_WHITE[1] - _WHITE[0])).clip(_LEAST_WEIGHT, 1)
    return weights


def _texture(square: Floats) -> Floats:
    """Return how far each pixel's log luma is from its neighbors', which exposure does not change."""
    brightness = luma(square)
    logs = np.log(brightness + (0.1 * brightness.mean() + 0.004))
    texture: Floats = np.abs(logs - cv2.blur(logs, (3, 3)))
    return texture


def _group(planes: Floats, weights: Floats) -> Integers:
    """Halve each group of pixels at its mean, again and again. Unlike k-means, this barely moves within a burst."""
    red, green, blue = np.sqrt(planes)
    total = red + green + blue + 0.05
    keys = np.stack([total, (red - blue) / total, (2 * green - red - blue) / total])
    groups, weighted = np.zeros(len(total), np.intp), keys * weights
    for key in _SPLITS:
        means = np.bincount(groups, weighted[key]) / (np.bincount(groups, weights) + 1e-12)
        groups = 2 * groups + (keys[key] > means[groups] + 1e-6)
    return groups


def _quantiles(pixels: Bytes, weights: Floats) -> Floats:
    """Return (15, 6): those of red, green and blue, and of the smallest channel, luma and the largest channel."""
    steps = cv2.resize(to_bytes(weights), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    keys = *cv2.split(pixels), smallest_channel(pixels), gray, largest_channel(pixels)
    counts = [cv2.calcHist([key, steps], [0, 1], None, [256, len(_WEIGHT_STEPS)], [0, 256, 0, 256]) for key in keys]
    below = np.cumsum(np.array(counts) @ _WEIGHT_STEPS, axis=1)
    levels: Floats = np.array([shares.searchsorted(RANKS) for shares in below / below[:, -1:]]).T / 255
    return levels


def _edge_sides(square: Floats, weights: Floats) -> Floats:
    """Pair each pixel with its neighbor below and to the right, and average each channel's lower and higher value."""
    here, there = square[:-1, :-1].reshape(-1, 3), square[1:, 1:].reshape(-1, 3)
    dark, bright = np.minimum(here, there), np.maximum(here, there)
    step, pairs = luma(bright - dark) + 1e-4, (weights[:-1, :-1] * weights[1:, 1:]).ravel()
    emphasis = np.stack([pairs, pairs * step, pairs * step * step * step])
    emphasis /= emphasis.sum(axis=1, keepdims=True)
    return np.vstack([emphasis @ dark, emphasis @ bright])
