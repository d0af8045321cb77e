"""Keep an overexposed photo from turning gray.

The least error for a blown sky is a flat gray, and for a washed-out photo a timid black point. The network gives just
that, and both look worse than they score.
"""

import numpy as np

from rehue_server.ranking.auto.fitting import refit
from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import LADDER, PALETTE

_BLOWN = (0.94, 0.98)  # the smallest channel of a color that is not blown, and of one that is
_NOTICED = (0.15, 0.35)  # the blown share of a photo at which anchoring starts, and is whole
_WHITE = 0.96  # what blown areas become; lower leaves more room for the tones just under them
_BLACK = 0.06  # the most that the darkest hundredth of such a photo keeps
_DEEPEST_PULL = 0.2  # bounds the added contrast, for subjects that have nothing dark
_NEUTRAL = 1 - np.array(Controls(temperature=1, tint=1))  # any white balance would color the blown areas


def anchor(colors: Floats, settings: Floats) -> Floats:
    """Return settings (9,) like `settings`, under which a core's colors (214, 3) keep white and gain a black."""
    blown = np.interp(colors.min(axis=1, keepdims=True), _BLOWN, (0, 1))
    need = np.interp(blown[PALETTE].mean(), _NOTICED, (0, 1))
    if not need:
        return settings
    targets = adjust(colors, settings)
    pull = np.clip(luma(targets[LADDER][2]) - _BLACK, 0, _DEEPEST_PULL)
    targets -= pull * (1 - targets) / (1 - pull)
    targets += blown * (_WHITE - targets)
    anchored: Floats = settings + need * (refit(colors, targets, settings) * _NEUTRAL - settings)
    return anchored
