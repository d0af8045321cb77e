"""Keep an overexposed photo from staying pale or turning gray.

The least error for a blown sky is a flat gray, and for a washed-out photo a timid black point. The network gives just
that, and both look worse than they score.
"""

import numpy as np

from rehue_server.enhance.auto.fitting import refit
from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import LADDER, PALETTE

_CLIPPED = (0.94, 0.98)  # the largest channel of a color that is not blown, and of one that is
_PALE = (0.75, 0.9)  # the same for its smallest: a pure red or yellow clips a channel too
_NOTICED = (0.15, 0.32)  # the blown share of a photo at which anchoring starts, and is whole
_WHITE = 0.96  # what blown areas become; lower is nearer to what was there, and looks grayer
_BLACK = 0.06  # the most that the darkest hundredth of such a photo keeps
_DEEPEST_PULL = 0.2  # bounds the added contrast, for subjects that have nothing dark
_KEEPS_WHITE = np.array(Controls(black_point=1, midtones=1, shadows=1, highlights=1, saturation=1), np.float32)
_DIMMED = np.array(Controls(white_point=1 - 1 / _WHITE), np.float32)


def anchor(colors: Floats, settings: Floats) -> Floats:
    """Return settings (9,) like `settings`, under which a blown core's colors (214, 3) keep white and gain a black."""
    need = _blown(colors)
    if not need:
        return settings
    targets = adjust(colors, settings)
    targets += np.interp(colors.min(axis=1, keepdims=True), _CLIPPED, (0, 1)) * (_WHITE - targets)
    pull = np.clip(_darkest(targets) - _BLACK, 0, _DEEPEST_PULL)
    targets -= pull * (1 - targets) / (1 - pull)
    anchored = refit(colors, targets, settings * _KEEPS_WHITE + _DIMMED, free=_KEEPS_WHITE, steps=4)
    blended: Floats = settings + need * (anchored - settings)
    return blended


def _blown(colors: Floats) -> float:
    palette = colors[PALETTE]
    blown = np.interp(palette.max(axis=1), _CLIPPED, (0, 1)) * np.interp(palette.min(axis=1), _PALE, (0, 1))
    return float(np.interp(blown.mean(), _NOTICED, (0, 1)))


def _darkest(colors: Floats) -> float:
    return float(luma(colors[LADDER][2]))
