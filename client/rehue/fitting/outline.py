"""Where an object's own correction ends.

A step in the correction is invisible on an edge of the photo, and a seam anywhere else. A slow fade is a halo around
a crisp object. So each side snaps to the photo's edge if there is one, and fades slowly only if there is none.
"""

from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from rehue.fitting.geometry import head_on, in_view
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.correction import Value

INWARD, OUTWARD = 0.02, 0.08  # how far from the reference's border an edge is sought, as shares of the object
NEARNESS = 0.03  # an edge this far away counts half
CRISP = 0.01  # the fade across an edge: wider forgives a bent cover, and shows as a rim
INSET = 0.8  # the share of that fade that lies on the object; spilled on a pale mat, it would glow
GRADUAL = 0.12  # the fade where the object runs on past its reference
FAINT, CLEAR = 0.8, 1.5  # an edge goes from absent to certain as it exceeds the band's texture by this share of it
_SAMPLES = 200  # along the object's side
_MARGIN = round(OUTWARD * _SAMPLES) + 1


class Side(Value):
    """A fade, in shares of the object's width or height, measured outward from the reference's border."""

    start: Annotated[float, Field(ge=-0.25, le=0.25)] = -INSET * CRISP
    width: Annotated[float, Field(ge=0.001, le=0.25)] = CRISP


Sides = tuple[Side, Side, Side, Side]
"""Left, top, right and bottom."""


def find_sides(pixels: Bytes, placement: Floats) -> Sides:
    """Look for the object's four edges in a photo."""
    size = _SAMPLES + 2 * _MARGIN
    widened = placement @ np.array([[size, 0, -_MARGIN], [0, size, -_MARGIN], [0, 0, _SAMPLES]]) / _SAMPLES
    view = head_on(pixels, widened, size, size)
    shown = in_view(None, widened, size // 2, size // 2).repeat(2, axis=0).repeat(2, axis=1)
    band = np.s_[_MARGIN:-_MARGIN:2, : _MARGIN + round(INWARD * _SAMPLES) + 2]
    left, top, right, bottom = (_snap(np.rot90(view, k)[band], np.rot90(shown, k)[band][:, _MARGIN]) for k in range(4))
    return left, top, right, bottom


def cover(sides: Sides, x: Floats, y: Floats) -> Floats:
    """Return how much of the object's correction applies, 0..1, at places given in fractions of the object."""
    share = np.ones_like(x)
    for side, beyond in zip(sides, (-x, -y, x - 1, y - 1), strict=True):
        share *= smoothstep(np.clip(1 - (beyond - side.start) / side.width, 0, 1))
    return share


def smoothstep(ramp: Floats) -> Floats:
    """Round off both ends of a ramp in 0..1, where a kink would show as a line."""
    return np.asarray(ramp * ramp * (3 - 2 * ramp))


def _snap(band: Bytes, shown: Floats) -> Side:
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
