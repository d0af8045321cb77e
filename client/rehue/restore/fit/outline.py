"""Look for a rectangular object's four edges in the photo: they show that it is flat, and end its own correction.

A step in the correction is invisible on an edge of the photo, and a seam anywhere else. A slow fade is a halo around
a crisp object. So each side snaps to the photo's edge if there is one, and fades slowly only if there is none.
"""

import cv2
import numpy as np

from rehue.corrections.outline import CRISP, INSET, Side, Sides
from rehue_shared.arrays import Bytes, Floats, Mask
from rehue_shared.geometry import head_on, in_view, reduce_for
from rehue_shared.quantiles import median, quantile
from rehue_shared.records import record

INWARD, OUTWARD = 0.02, 0.08  # how far from the reference's border an edge is sought, as shares of the object
NEARNESS = 0.03  # an edge this far away counts half
GRADUAL = 0.12  # the fade where the object runs on past its reference
FAINT, CLEAR = 0.8, 1.5  # an edge goes from absent to certain as it exceeds the band's texture by this share of it
CHANCE = 0.3  # the share of a side along which the clutter of a street or a shelf looks like an edge
PRIOR_SIDES = 0.6  # sides' worth of that chance in every outline, so that one straight curb proves little
_SAMPLES = 200  # along the object's side
_MARGIN = round(OUTWARD * _SAMPLES) + 1
_SOUGHT = _MARGIN + round(INWARD * _SAMPLES)


@record
class Edges:
    """What the photo shows along a reference's border."""

    sides: Sides
    in_view: float
    """0..1: the share of the border that lies within the photo."""
    seen: float
    """0..1: the share of that part along which the photo has an edge."""


def find_edges(pixels: Bytes, placement: Floats) -> Edges:
    """Search a band along each side of the object that `placement` points at."""
    size = _SAMPLES + 2 * _MARGIN
    widened = placement @ np.array([[size, 0, -_MARGIN], [0, size, -_MARGIN], [0, 0, _SAMPLES]]) / _SAMPLES
    view = head_on(reduce_for(pixels, placement, 3 * _SAMPLES**2), widened, size, size)
    shown = in_view(None, widened, size // 2, size // 2).repeat(2, axis=0).repeat(2, axis=1)
    band = np.s_[_MARGIN:-_MARGIN:2, : _SOUGHT + 8]
    sides, lengths, edges = zip(
        *(_snap(np.rot90(view, k)[band], np.rot90(shown, k)[band]) for k in range(4)), strict=True
    )
    return Edges(sides, sum(lengths) / 4, (sum(edges) + CHANCE * PRIOR_SIDES) / (sum(lengths) + PRIOR_SIDES))


def _snap(band: Bytes, shown: Mask) -> tuple[Side, float, float]:
    """Read one side from a band of the photo whose columns run from outside the object to just inside it.

    Also returns the shares of the side that are in view, and that are in view and on an edge.
    """
    rows = shown[:, _MARGIN - 2]
    if not rows.any():
        return Side(start=0, width=GRADUAL), 0, 0
    colors = cv2.blur(band[rows].astype(np.float32), (1, 3))
    across = np.abs(colors[:, 2:] - colors[:, :-2]).max(axis=2)
    steps = median(across)
    inside = shown[rows].sum(axis=0)[:-2]
    texture = quantile(steps[inside >= inside.max() / 2], 0.33)
    offsets = (_MARGIN - 1.5 - np.arange(_SOUGHT)) / _SAMPLES
    scores = (steps[:_SOUGHT] + 1) / (texture + 1) - 1
    best = int((scores / (1 + (offsets / NEARNESS) ** 2)).argmax())
    sure = np.clip((scores[best] - FAINT) / (CLEAR - FAINT), 0, 1)
    start, width = sure * (offsets[best] - INSET * CRISP), GRADUAL + sure * (CRISP - GRADUAL)

    step = across[:, max(best - 1, 0) : best + 2].max(axis=1)
    line = band[rows, best : best + 3].mean(axis=1)
    along = np.abs(np.diff(line, axis=0, prepend=line[:1])).max(axis=1)
    on_edge = step > np.maximum(2 * texture + 2, along)
    side = Side(start=round(float(start), 4), width=round(float(width), 4))
    return side, float(rows.mean()), float(sure * on_edge.sum() / len(rows))
