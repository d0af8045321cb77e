"""Lift what is too dark to see, such as a backlit subject.

The network cannot learn this from good photos, as many of them are dark on purpose. The rule here asks how much of
the photo is murky: dark, yet with detail to show. Black skies, silhouettes and flat backdrops are not.
"""

import numpy as np

from rehue_shared.adjustment.controls import Controls, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import PALETTE

_FULL_LIFT = np.array(Controls(midtones=0.1, shadows=1.1, highlights=-0.1), np.float32)  # leaves the sky where it is
_LIFTS = np.linspace(0, 1, 6, dtype=np.float32)
_DARK = (0.08, 0.22)  # the luma that is wholly too dark, and that which no longer is
_SIGNAL = (0.008, 0.025)  # the luma below which there is nothing to lift, and above which there surely is
_DETAIL = (0.015, 0.065)  # the same for the relative step to the next band of a cell
# Each pair is for a dark scene, and for one with a bright sky, beside which murk is less likely to be meant.
_SKY = (0.35, 0.6)  # the luma that a sixth of the photo reaches
_OVERHEAD = (0.05, 0.15)  # how much brighter the top third is than the bottom one
_TOLERATED = (0.51, 0.28)  # the murky share that is left alone; lower lifts more night scenes and moody photos
_AIMED_AT = (0.36, 0.18)  # well under that, so that a second pass finds nothing to do
_ONSET = 0.04  # how far past the tolerated share the lift is whole


def fill_light(colors: Floats, settings: Floats) -> Floats:
    """Return settings (9,) that add to `settings` as much lift as a core's colors (214, 3) still need."""
    lifted = adjust(colors[PALETTE], bounded(settings + _LIFTS[:, None] * _FULL_LIFT))
    bands = luma(lifted).reshape(len(_LIFTS), 9, 4, 4).mean(axis=3)
    murk = (_worth_seeing(bands[0]) * np.interp(bands, _DARK, (1, 0))).mean(axis=(1, 2))
    bright, overhead = np.quantile(bands[0], 5 / 6), bands[0, :3].mean() - bands[0, 6:].mean()
    backlit = np.interp(bright, _SKY, (0, 1)) * np.interp(overhead, _OVERHEAD, (0, 1))
    tolerated, aim = np.interp(backlit, (0, 1), _TOLERATED), np.interp(backlit, (0, 1), _AIMED_AT)
    need = np.interp(murk[0], (tolerated, tolerated + _ONSET), (0, 1))
    return bounded(settings + need * np.interp(-aim, -murk, _LIFTS) * _FULL_LIFT)


def _worth_seeing(bands: Floats) -> Floats:
    """Return a weight in 0..1 for each of the (9, 4) bands of luma."""
    steps = np.pad(np.abs(np.diff(bands)), ((0, 0), (1, 1)), mode="edge")
    detail = np.minimum(steps[:, :-1], steps[:, 1:]) / (np.abs(bands) + 0.03)
    weights: Floats = np.interp(bands, _SIGNAL, (0, 1)) * np.interp(detail, _DETAIL, (0, 1))
    return weights
