"""Hue bins of equal perceptual width (the paper's equation 4)."""

from functools import cache

import cv2
import numpy as np

from rehue_shared.arrays import Integers
from rehue_shared.color import ciede2000, to_lab

HUE_BINS = 26
THRESHOLD = 8.5  # of CIEDE2000. The paper's 7 gives 34 bins here; this gives the 26 that its dimensions call for
_STEP = 5  # degrees


def hue_edges(threshold: float = THRESHOLD) -> list[int]:
    """Walk the hue circle, and start a bin wherever some shade differs by `threshold` from that at the last edge."""
    shades = np.linspace(0, 1, 11)
    hsv = np.stack(np.meshgrid(np.arange(0, 360, _STEP), shades, shades, indexing="ij"), axis=-1, dtype=np.float32)
    grids = to_lab(cv2.cvtColor(hsv.reshape(len(hsv), -1, 3), cv2.COLOR_HSV2RGB))
    edges = [0]
    for index, grid in enumerate(grids):
        if ciede2000(grids[edges[-1] // _STEP], grid).max() > threshold:
            edges.append(index * _STEP)
    return [*edges, 360]


@cache
def hue_bins() -> Integers:
    """Return the bin of each whole degree from 0 to 360."""
    return np.digitize(np.arange(361) % 360, hue_edges()) - 1
