"""Choose a photo's adjustments: the likeliest reading of its faults, then others that differ visibly."""

from itertools import product

import numpy as np

from rehue_server.enhance.auto.model import default_model
from rehue_server.enhance.auto.network import FAULTS, conviction, diagnose, mend
from rehue_server.enhance.auto.taste import Taste
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import COLOR_CONTROLS, STRIDES, Controls, adjust, bounded
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import Core

_BARELY = 0.006  # a mean change of level that is not worth encoding the photo again
_SLIGHT = 0.03  # of a stride: a setting that nobody would see, and that only lengthens the message
_READINGS = np.array(list(product([0, 1], repeat=len(FAULTS))), np.float32)  # each fault kept or mended
# Ways to finish a photo differently, for when the readings run out. Each also counts twice and three times over.
_FINISHES = np.array(
    [
        Controls(backlight=1.3),
        Controls(contrast=0.4, saturation=0.25),
        Controls(temperature=-0.3),
        Controls(temperature=0.3),
        Controls(midtones=0.25),
        Controls(midtones=-0.25),
        Controls(black_point=-0.06, saturation=-0.3),
    ]
)


def choose_adjustments(core: Core, taste: Taste | None, variants: int) -> list[Adjustment]:
    """Return the best adjustment, then up to `variants` − 1 that differ visibly. A core always gives the same."""
    (proposal,), (odds,) = diagnose(default_model().mending, Core.stacked([core]))
    odds = odds + (taste.eagerness if taste else 0)
    colors, allowed = core.samples, ~(COLOR_CONTROLS & core.is_gray)

    def settle(shares: Floats) -> Floats:
        settings = mend(proposal, shares) * allowed
        if np.abs(adjust(colors, settings) - colors).mean() < _BARELY:
            settings = np.zeros_like(settings)
        if taste:
            settings = taste.apply(core, settings) * allowed
        return bounded(settings * (np.abs(settings) > _SLIGHT * STRIDES))

    best = settle(conviction(odds))
    if variants == 1:
        return [Adjustment.from_settings(best)]
    readings = [settle(shares) for shares in _READINGS[np.argsort(-_READINGS @ odds, kind="stable")]]
    finishes = best + np.multiply.outer([1, 2, 3], _FINISHES * allowed).reshape(-1, len(best))
    # The photo as it is makes no variant: its owner has it.
    candidates = bounded(np.vstack([best, *(reading for reading in readings if reading.any()), finishes]))
    return [Adjustment.from_settings(candidates[index]) for index in distinct(adjust(colors, candidates), variants)]
