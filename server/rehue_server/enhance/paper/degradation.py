"""Make the two lower levels of the ranking: dull photos, and their eight degraded versions.

Both work on colors (..., 3) in 0..1, so they apply to a signature's samples as they do to pixels.
"""

import numpy as np

from rehue_server.enhance.paper.steering import levels
from rehue_shared.adjustment.paper import saturation_matrix
from rehue_shared.arrays import Floats
from rehue_shared.color import luma

DEGRADATIONS = ("dim", "blown", "crushed", "washed out", "flat", "harsh", "drained", "garish")


def dull(colors: Floats, random: np.random.Generator) -> Floats:
    """Make a good photo a poor one, as a cheap camera would: wrongly exposed, hazy, or weak in color."""
    faults = random.random(3) < (0.7, 0.5, 0.6)
    faults[random.integers(2)] |= not faults[:2].any()
    exposed, hazy, weak = faults
    if exposed and random.random() < 0.7:
        colors = random.uniform(0.5, 0.9) * colors ** random.uniform(1, 1.4)
    elif exposed:
        colors = (random.uniform(1.1, 1.4) * colors ** random.uniform(0.6, 0.9)).clip(0, 1)
    if hazy:
        colors = colors + random.uniform(0.1, 0.4) * (random.uniform(0.4, 0.9) - colors)
    if weak:
        colors = colors @ saturation_matrix(random.uniform(0.55, 0.9)).T
    return colors.clip(0, 1)


def degrade(colors: Floats) -> Floats:
    """Return (8, ..., 3) in the order of `DEGRADATIONS`: one parameter at a time, far past each extreme.

    Brightness is varied both as a gain and as an offset. An amount grows where a fixed one could be an improvement,
    as brightening is for a dark photo.
    """
    _, _, saturation = levels(colors[None])[0].tolist()
    gray = luma(colors)
    mean, spread = float(gray.mean()), float(gray.std())
    versions = (
        colors * min(0.35, 0.12 / max(mean, 0.02)),
        colors * max(2.5, 1.1 / max(mean, 0.02)),
        colors - max(0.35, mean),
        colors + max(0.45, 0.8 - mean),
        mean + (colors - mean) * 0.25,
        mean + (colors - mean) * max(3, 0.8 / max(spread, 0.02)),
        colors @ saturation_matrix(0.05).T,
        colors @ saturation_matrix(max(4, 2 / max(saturation, 0.1))).T,
    )
    return np.stack(versions).clip(0, 1)
