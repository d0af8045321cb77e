"""Where an object's own correction ends.

A step in the correction is invisible on an edge of the photo, and a seam anywhere else. A slow fade is a halo around
a crisp object. So each side snaps to the photo's edge if there is one, and fades slowly only if there is none.
"""

import cv2
import numpy as np

from rehue.corrections.outline import CRISP, INSET, Side, Sides
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.geometry import head_on, in_view

INWARD, OUTWARD = 0.02, 0.08  # how far from the reference's border an edge is sought, as shares of the object
NEARNESS = 0.03  # an edge this far away counts half
GRADUAL = 0.12  # the fade where the object runs on past its reference
FAINT, CLEAR = 0.8, 1.5  # an edge goes from absent to certain as it exceeds the band's texture by this share of it
_SAMPLES = 200  # along the object's side
_MARGIN = round(OUTWARD * _SAMPLES) + 1


def find_sides(pixels: Bytes, placement: Floats) -> Sides:
    """Look for the object's four edges in a photo."""
    size = _SAMPLES + 2 * _MARGIN
    widened = placement @ np.array([[size, 0, -_MARGIN], [0, size, -_MARGIN], [0, 0, _SAMPLES]]) / _SAMPLES
    view = head_on(pixels, widened, size, size)
    shown = in_view(None, widened, size // 2, size // 2).repeat(2, axis=0).repeat(2, axis=1)
    band = np.s_[_MARGIN:-_MARGIN:2, : _MARGIN + round(INWARD * _SAMPLES) + 2]
    left, top, right, bottom = (_snap(np.rot90(view, k)[band], np.rot90(shown, k)[band][:, _MARGIN]) for k in range(4))
    return left, top, right, bottom


def _snap(band: Bytes, shown: Mask) -> Side:
    """Read one side from a band of the photo whose columns run from outside the object to just inside it."""
    if not shown.any():
        return Side(start=0, width=GRADUAL)
    colors = cv2.blur(band[shown].astype(np.float32), (1, 3))
    steps = np.median(np.abs(colors[:, 2:] - colors[:, :-2]).max(axis=2), axis=0)
    offsets = (_MARGIN - 1.5 - np.arange(len(steps))) / _SAMPLES
    scores = (steps + 1) / (np.sort(steps)[len(steps) // 3] + 1) - 1
    best = (scores / (1 + (offsets / NEARNESS) ** 2)).argmax()
    sure = np.clip((scores[best] - FAINT) / (CLEAR - FAINT), 0, 1)
    start, width = sure * (offsets[best] - INSET * CRISP), GRADUAL + sure * (CRISP - GRADUAL)
    return Side(start=round(float(start), 4), width=round(float(width), 4))
