"""Random looks, as photo editors make them. They work in RGB or in CIELAB, because editors differ in that."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Floats
from rehue_shared.color import power
from training.auto.faults import s_curve, saturate

# The usual sizes of warmth, tint, brightness, black, white, contrast and saturation.
_SIZES = np.array([0.1, 0.035, 0.35, 0.08, 0.07, 0.5, 0.45])
_SHARE_MOVED = 0.5


def random_edit(rng: Generator) -> Callable[[Floats], Floats]:
    """Return an edit of sRGB pictures (height, width, 3) in 0..1."""
    amounts = rng.normal(0, _SIZES) * (rng.random(len(_SIZES)) < _SHARE_MOVED)
    warmth, tint, brightness, black, white, contrast, saturation = amounts.tolist()
    in_lab, reach = rng.random() < 0.5, rng.uniform(0.3, 1)

    def tone(values: Floats) -> Floats:
        curved = s_curve(power(values.clip(1e-4, 1), 2**-brightness), float(np.clip(contrast, -1, 1)))
        toned: Floats = (black + (1 + white - black) * curved).clip(0, 1)
        return toned

    def edit(picture: Floats) -> Floats:
        if not in_lab:
            gains = np.exp2([warmth + tint, -tint, tint - warmth], dtype=np.float32)
            return saturate(tone(picture * gains), 2**saturation).clip(0, 1)
        lightness, a, b = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab))
        lightness = tone(lightness / 100)
        shift = 100 * lightness**reach
        a, b = a * 2**saturation + shift * (tint + warmth / 5), b * 2**saturation + shift * warmth
        return cv2.cvtColor(cv2.merge([100 * lightness, a, b]), cv2.COLOR_Lab2RGB).clip(0, 1)

    return edit
