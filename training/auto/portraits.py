"""Vary portraits. The photos have too few dark faces, and nearly all have one backdrop."""

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import power, smallest_channel, to_bytes, to_floats

_SMOOTH = (2, 2, 2)  # levels by which a backdrop's neighboring pixels differ at most
_LIGHT = 0.5
_WALL = 0.65  # the share of new backdrops that are plain; the others are a scene out of focus


def darken_skin(photo: Bytes, rng: Generator) -> Bytes:
    """Darken what has the color of skin, under the same light: its tones deepen, and its sheen stays."""
    colors, depth = to_floats(photo), rng.uniform(0.2, 1)
    dark = (1 - depth * rng.uniform(0.25, 0.5)) * power(colors.clip(1e-3), 1 + depth * rng.uniform(0.1, 1))
    matte = (5 * (0.92 - smallest_channel(colors)[..., None])).clip(0, 1)
    return to_bytes(colors + matte * _skin(colors) * (dark - colors))


def restage(portrait: Bytes, scene: Bytes, rng: Generator) -> Bytes:
    """Give the sitter darker hair and clothes, more room, and another backdrop. The light stays right."""
    colors, (height, width) = to_floats(portrait), portrait.shape[:2]
    backdrop = cv2.resize(_backdrop(scene, rng), (width, height))
    # With nothing light in it, a portrait could not be told from an underexposed one.
    shade = min(rng.uniform(0.15, 1.3), 1) if backdrop.mean() > _LIGHT else 1
    colors *= shade + (1 - shade) * _skin(colors)
    scale = rng.uniform(0.6, 1)
    placing = np.array([[scale, 0, (1 - scale) * width * rng.random()], [0, scale, (1 - scale) * height]])
    sitter = cv2.warpAffine(np.dstack([colors, _sitter(portrait)]), placing, (width, height))
    return to_bytes(backdrop + sitter[..., 3:] * (sitter[..., :3] - backdrop))


def _skin(colors: Floats) -> Floats:
    """Return how far each pixel (height, width, 1) has the color of skin."""
    red, green, blue = cv2.split(colors)
    likeness = (np.minimum(red - green, 2 * (green - blue) + 0.1) / (red + 0.05) / 0.12).clip(0, 1)
    return cv2.blur(likeness, (3, 3))[..., None]


def _sitter(portrait: Bytes) -> Floats:
    """Return 1 where the sitter is, and 0 in the smooth regions that reach the upper corners."""
    height, width = portrait.shape[:2]
    smooth, reached = cv2.blur(portrait, (3, 3)), np.zeros((height + 2, width + 2), np.uint8)
    for corner in ((2, 2), (width - 3, 2)):
        cv2.floodFill(smooth, reached, corner, (0, 0, 0), _SMOOTH, _SMOOTH, cv2.FLOODFILL_MASK_ONLY)
    return cv2.blur(1 - cv2.dilate(reached[1:-1, 1:-1], np.ones((5, 5), np.uint8)).astype(np.float32), (3, 3))


def _backdrop(scene: Bytes, rng: Generator) -> Floats:
    if rng.random() > _WALL:
        return cv2.GaussianBlur(to_floats(scene), (0, 0), rng.uniform(0.5, 5))
    paint = rng.beta(2.2, 1) * np.exp(rng.normal(0, 0.02 if rng.random() < 0.75 else 0.15, 3))
    wall = paint * (1 + rng.normal(0, rng.uniform(0.01, 0.09), (3, 3, 1)))
    return cv2.resize(wall.astype(np.float32), (32, 32), interpolation=cv2.INTER_CUBIC).clip(0, 1)
