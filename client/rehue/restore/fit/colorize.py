"""Give a gray photo the reference's colors, along the photo's own edges.

Around each place, chroma is fitted as a straight function of brightness, as in He, Sun and Tang's guided filter
(2010). That function is smooth and the brightness is sharp, so the color changes where the photo does.
"""

import cv2
import numpy as np

from rehue.corrections.grid import evaluate, nearest_controls
from rehue.restore.fit.sampling import ObjectSample
from rehue_shared.arrays import Floats
from rehue_shared.color import luma

REACH = 0.8  # in cells: wider gives steadier colors, and mixes neighboring ones
FLAT = 0.03  # brightness that varies less than this within reach is no edge to follow
OPAQUE_MARK = (0.2, 0.35)  # a mark that changes brightness this much stays gray: the reference's color is not its own
CONTROLS = 0.8  # for each cell, along a side: more keep smaller patches of color, in a larger recipe


def add_color(gain: Floats, veil: Floats, sample: ObjectSample) -> tuple[Floats, Floats]:
    """Turn the control points of a gray gain and veil into ones that also bring the swatch's color."""
    rows, columns = sample.marked.shape
    reference, weight = sample.view.swatch.pixels, sample.view.swatch.opaque[..., None] + np.float32(1e-5)
    gray = luma(reference)[..., None]
    chroma = reference - gray

    def nearby(values: Floats) -> Floats:
        return _blur(values * weight) / _blur(weight)

    slope = (nearby(gray * chroma) - nearby(gray) * nearby(chroma)) / (nearby(gray**2) - nearby(gray) ** 2 + FLAT**2)
    offset = nearby(chroma) - slope * nearby(gray)
    foreign = np.abs(sample.wanted[..., :1] - gray) * sample.marked[..., None]
    own = np.interp(_blur(foreign), OPAQUE_MARK, (1, 0))
    slope, offset = slope * own, offset * own
    gain, veil = evaluate(gain, rows, columns), evaluate(veil, rows, columns)
    shape = round(rows * CONTROLS), round(columns * CONTROLS)
    return nearest_controls(gain * (1 + slope), shape), nearest_controls(veil * (1 + slope) - offset, shape)


def _blur(values: Floats) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), REACH).reshape(values.shape)
