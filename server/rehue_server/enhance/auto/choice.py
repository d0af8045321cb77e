"""Choose a photo's adjustments: the likeliest reading of its faults, then others that differ visibly."""

from itertools import product

import numpy as np

from rehue_server.enhance.auto.model import default_model
from rehue_server.enhance.auto.network import FAULTS, PROPOSAL_LIMITS, conviction, diagnose, mend
from rehue_server.enhance.auto.taste import Taste
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import COLOR_CONTROLS, STRIDES, Controls, adjust, bounded
from rehue_shared.adjustment.fitting import combine
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import Core

_BARELY = 0.006  # a mean change of level that is not worth encoding the photo again
_SLIGHT = 0.03  # of a stride: a setting that nobody would see, and that only lengthens the message
# Added to the log-odds. The network knows its own good photos by heart, and so is too sure of faults in others.
_CAUTION = np.array([-0.8, -0.2, 0])
_SECOND_LOOK = 0.5  # of what a second pass would do; more also magnifies the difference between similar photos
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
    colors, allowed = core.samples, ~(COLOR_CONTROLS & core.is_gray)

    def read(seen: Core) -> tuple[Floats, Floats]:
        (proposal,), (odds,) = diagnose(default_model().mending, Core.stacked([seen]))
        return proposal, odds + _CAUTION + (taste.eagerness if taste else 0)

    def visible(settings: Floats) -> Floats:
        settings = settings * allowed
        if np.abs(adjust(colors, settings) - colors).mean() < _BARELY:
            settings = np.zeros_like(settings)
        return settings

    def styled(mending: Floats) -> Floats:
        settings = taste.apply(core, mending) * allowed if taste else mending
        return bounded(settings * (np.abs(settings) > _SLIGHT * STRIDES))

    proposal, odds = read(core)
    first = mending = visible(mend(proposal, conviction(odds)))
    if first.any():
        # One fault can hide another. Mending the predicted result as well leaves a second pass little to do.
        further, further_odds = read(core.recolored(lambda some: adjust(some, first)))
        then = visible(mend(further, _SECOND_LOOK * conviction(further_odds)))
        both = combine(np.vstack([colors, core.quantiles]), first, then)
        mending = mend(both.clip(*PROPOSAL_LIMITS), np.ones(len(FAULTS))) * allowed
    best = styled(mending)
    if variants == 1:
        return [Adjustment.from_settings(best)]

    ranked = _READINGS[np.argsort(-_READINGS @ odds, kind="stable")]
    readings = [styled(visible(mend(proposal, shares))) for shares in ranked]
    finishes = best + np.multiply.outer([1, 2, 3], _FINISHES * allowed).reshape(-1, len(best))
    # The photo as it is makes no variant: its owner has it.
    candidates = bounded(np.vstack([best, *(reading for reading in readings if reading.any()), finishes]))
    return [Adjustment.from_settings(candidates[index]) for index in distinct(adjust(colors, candidates), variants)]
