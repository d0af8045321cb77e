"""Rank candidates: what each leaves wrong, what it breaks, and how far it strays from the network's proposal."""

import numpy as np

from rehue_server.enhance.auto.network import Network
from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import PALETTE

_STRAY = 0.02  # the root mean square distance from the proposal that costs 1
_FAULT = 3  # for each unit of the fault score; more finishes what a second pass would, but drifts to the average
_CLIPPING = 100  # for the share of the photo that loses its detail to white or black
_STAINED_WHITE = 60  # for the mean level that blown highlights lose, turning gray or colored
_SKIN = 100  # for the mean angle, in radians, by which skin leaves its hues
_SKIN_HUES = np.radians([8, 42])  # between red, at 0, and yellow, at 60°


def rank(colors: Floats, candidates: Floats, proposal: Floats, network: Network) -> Floats:
    """Return the cost (n,) of each candidate. All are a core's colors: (214, 3), (n, 214, 3) and (214, 3)."""
    before, after = colors[PALETTE], candidates[:, PALETTE]
    stray = ((after - proposal[PALETTE]) ** 2).mean(axis=(1, 2)) / _STRAY**2
    costs: Floats = (
        stray
        + _FAULT * np.logaddexp(0, 2 * network.read(candidates)[1] + 1)
        + _CLIPPING * _clipping(before, after)
        + _STAINED_WHITE * _stained_white(before, after)
        + _SKIN * _skin_shift(before, after)
    )
    return costs


def _clipping(before: Floats, after: Floats) -> Floats:
    was, now = before.max(axis=-1), after.max(axis=-1)
    blown = np.clip((now - 0.95) / 0.03, 0, 1) * (was < 0.92)
    crushed = np.clip((0.04 - now) / 0.02, 0, 1) * (was > 0.08)
    share: Floats = (blown + crushed).mean(axis=-1)
    return share


def _stained_white(before: Floats, after: Floats) -> Floats:
    blown = np.clip((before.min(axis=-1) - 0.94) / 0.04, 0, 1)
    loss: Floats = (blown * (before - after).max(axis=-1).clip(0, 1)).mean(axis=-1)
    return loss


def _skin_shift(before: Floats, after: Floats) -> Floats:
    low, high = _SKIN_HUES
    was, now = _hue(before), _hue(after)
    saturation = np.ptp(before, axis=-1) / (luma(before) + 0.02)
    skin = (was > low) & (was < high) & (saturation > 0.25) & (saturation < 0.9)
    shift: Floats = (skin * np.abs(now - now.clip(low, high)).clip(0, 0.5)).mean(axis=-1)
    return shift


def _hue(colors: Floats) -> Floats:
    red, green, blue = np.moveaxis(colors, -1, 0)
    hue: Floats = np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)
    return hue
