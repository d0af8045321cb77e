"""Choose a photo's adjustments: the likeliest reading of its faults, then others that differ visibly."""

from itertools import product

import numpy as np

from rehue_server.enhance.auto.model import default_model
from rehue_server.enhance.auto.network import FAULTS, conviction, diagnose, mend
from rehue_server.enhance.auto.taste import Taste
from rehue_shared.adjustment.auto import Adjustment
from rehue_shared.adjustment.controls import COLOR_CONTROLS, STRIDES, Controls, adjust, bounded
from rehue_shared.adjustment.fitting import solve
from rehue_shared.adjustment.variants import distinct
from rehue_shared.arrays import Floats
from rehue_shared.color import largest_channel, luma
from rehue_shared.signature.core import Core

_BARELY = 0.006  # a mean change of level that is not worth encoding the photo again
_SLIGHT = 0.03  # of a stride: a setting that nobody would see, and that only lengthens the message
_DECISIVENESS = 1.5  # narrows the doubt that training needs; else a second pass mends a little of many unlikely faults
_STRONG_CAST = 1  # stops
_DARKEST = 10  # of the 64 samples
_BLACK_TINT = 0.05  # how far a channel may stand above green there
_DETAILED, _CEILING = 0.92, 0.96  # a color whose largest channel was under the first should stay under the second
_CLIPPING = 5  # what a level beyond that weighs, against a level of change to any color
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
    (proposal,), (odds,) = diagnose(default_model().mending, Core.stacked([core]))
    odds = odds + (taste.eagerness if taste else 0)

    def visible(settings: Floats) -> Floats:
        change = np.abs(adjust(colors, settings * allowed) - colors).mean()
        return np.where(allowed & (change >= _BARELY), settings, 0)

    def styled(mending: Floats) -> Floats:
        mending = _with_headroom(colors, _with_neutral_blacks(colors, mending))
        settings = taste.apply(core, mending) * allowed if taste else mending
        return bounded(settings * (np.abs(settings) > _SLIGHT * STRIDES))

    best = styled(visible(mend(proposal, conviction(_DECISIVENESS * odds))))
    if variants == 1:
        return [Adjustment.from_settings(best)]

    ranked = _READINGS[np.argsort(-_READINGS @ odds, kind="stable")]
    readings = [styled(visible(mend(proposal, shares))) for shares in ranked]
    finishes = best + np.multiply.outer([1, 2, 3], _FINISHES * allowed).reshape(-1, len(best))
    # The photo as it is makes no variant: its owner has it.
    candidates = bounded(np.vstack([best, *(reading for reading in readings if reading.any()), finishes]))
    return [Adjustment.from_settings(candidates[index]) for index in distinct(adjust(colors, candidates), variants)]


def _with_neutral_blacks(colors: Floats, settings: Floats) -> Floats:
    """Raise the black point of the channel that the white balance amplifies, whose noise would tint the shadows."""
    channel, control = (2, "black_blue") if Controls(*settings).temperature < 0 else (0, "black_red")
    darkest = colors[np.argsort(luma(colors))[:_DARKEST]]
    allowed = (darkest[:, channel] - darkest[:, 1]).clip(0) + _BLACK_TINT

    def excess(tries: Floats) -> Floats:
        adjusted = adjust(darkest, tries)
        beyond: Floats = (adjusted[..., channel] - adjusted[..., 1] - allowed).clip(0)
        return beyond

    if abs(Controls(*settings).temperature) < _STRONG_CAST or not excess(settings).any():
        return settings
    return solve(excess, settings, [control])


def _with_headroom(colors: Floats, settings: Floats) -> Floats:
    """Bend the settings so that no channel clips, as a sky's blue would. Curves roll off; saturation does not."""
    wanted, detailed = adjust(colors, settings), largest_channel(colors) < _DETAILED

    def excess(adjusted: Floats) -> Floats:
        beyond: Floats = (largest_channel(adjusted) - _CEILING).clip(0) * detailed
        return beyond

    def residuals(tries: Floats) -> Floats:
        adjusted = adjust(colors, tries)
        return np.dstack([adjusted - wanted, _CLIPPING * excess(adjusted)])

    return solve(residuals, settings, ["highlights", "shadows", "saturation"]) if excess(wanted).any() else settings
