"""The classic one-click rules. The network decides how far to follow each, which it learns far more exactly than it
would learn to redo their arithmetic.
"""

import numpy as np

from rehue_shared.adjustment.controls import STRIDES, Controls
from rehue_shared.arrays import Floats
from rehue_shared.color import to_linear
from rehue_shared.signature.core import PEAKS, TAILS

_FLOOR = 0.003  # of linear light, added before a logarithm
_PACE = 0.5  # the share of a rule that one unit of the network's output follows


def directions(colors: Floats) -> Floats:
    """Return settings (n, directions, 9) for cores' colors (n, 214, 3): a stride of each control, then each rule's."""
    tails, peaks = colors[:, TAILS].reshape(-1, 5, 6, 3), colors[:, PEAKS]
    darkest, brightest = peaks.min(axis=2), peaks.max(axis=2)
    whites = peaks[:, 5], peaks[:, 6], tails[:, 4, 4]
    rules = [
        *(Controls(black_point=darkest[:, rank].clip(0, 0.5)) for rank in (1, 2)),
        *(Controls(white_point=(1 - brightest[:, rank]).clip(0, 0.45)) for rank in (5, 6)),
        Controls(exposure=-_stops(brightest[:, 6])),
        *(_neutralize(white) for white in whites),
    ]
    followed = np.array([np.broadcast_arrays(*rule) for rule in rules], np.float32).transpose(2, 0, 1) * _PACE
    return np.concatenate([np.tile(np.diag(STRIDES), (len(colors), 1, 1)), followed], axis=1)


def _stops(values: Floats) -> Floats:
    stops: Floats = np.log2(to_linear(values) + _FLOOR)
    return stops


def _neutralize(white: Floats) -> Controls:
    red, green, blue = _stops(white).T
    return Controls(temperature=(blue - red).clip(-1, 1), tint=(green - (red + blue) / 2).clip(-1, 1))
