"""Made-up edits of known size, from which a second network learns to tell an edit from a subject.

Editors differ in the color space in which they bend tones and scale saturation, and each space leaves other traces. So
each edit is made in one of three.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import to_bytes

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_USED = 0.5  # the chance that an edit moves a given slider
_SLIDERS = 8


def edit(pixels: Bytes, rng: Generator) -> tuple[Bytes, Floats]:
    """Return the pixels under a random edit, and how far it moved each slider. 1 is a clear change."""
    sizes = rng.standard_normal(_SLIDERS, np.float32) * (rng.random(_SLIDERS) < _USED)
    warmth, tint, brightness, black, white, curve, contrast, saturation = sizes
    tones = _LEVELS + np.clip(0.55 * curve, -1, 1) * _LEVELS * (1 - _LEVELS) * (2 * _LEVELS - 1)
    tones = (0.45 + (tones - 0.45) * 2 ** (0.12 * contrast)).clip(0, 1) ** 2 ** (-0.25 * brightness)
    tones += 0.06 * white * tones - 0.07 * black * (1 - tones)
    graded = _SPACES[rng.integers(len(_SPACES))](pixels, tones, 2 ** (0.5 * float(saturation)))
    # A cast grows with the light if it is a white balance, and is more even if it is a toning.
    cast = _LEVELS[:, None] ** rng.random() * (0.06 * warmth, -0.035 * tint, -0.06 * warmth)
    return cv2.LUT(graded, to_bytes(_LEVELS[:, None] + cast)[None]), sizes


def _in_rgb(pixels: Bytes, tones: Floats, saturation: float) -> Bytes:
    gray = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.LUT(cv2.addWeighted(pixels, saturation, gray, 1 - saturation, 0), to_bytes(tones))


def _in_lab(pixels: Bytes, tones: Floats, saturation: float) -> Bytes:
    opponent = _LEVELS + (_LEVELS - _LEVELS[128]) * (saturation - 1)
    return _through(pixels, cv2.COLOR_RGB2Lab, (tones, opponent, opponent), cv2.COLOR_Lab2RGB)


def _in_hsv(pixels: Bytes, tones: Floats, saturation: float) -> Bytes:
    return _through(pixels, cv2.COLOR_RGB2HSV, (_LEVELS, _LEVELS * saturation, tones), cv2.COLOR_HSV2RGB)


def _through(pixels: Bytes, there: int, curves: tuple[Floats, Floats, Floats], back: int) -> Bytes:
    return cv2.cvtColor(cv2.LUT(cv2.cvtColor(pixels, there), to_bytes(np.dstack(curves))), back)


_SPACES: list[Callable[[Bytes, Floats, float], Bytes]] = [_in_rgb, _in_lab, _in_hsv]
