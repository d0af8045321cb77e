"""Lift what is too dark to see, such as a backlit subject.

The network cannot learn this from good photos, as many of them are dark on purpose. The rule here asks how much of
the photo's detail is murky. Black skies, silhouettes and flat backdrops have no detail, and a deep red or blue is not
murky, so a level here is a color's largest channel.
"""

import numpy as np

from rehue_server.enhance.auto.fitting import refit
from rehue_server.enhance.auto.intent import drawn
from rehue_shared.adjustment.controls import STRIDES, Controls, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import LADDER, PALETTE

_GAINS = np.geomspace(1, 4.5, 8, dtype=np.float32)  # of the deepest shadows: more shows more, and more noise
_DARK = (0.1, 0.35)  # the level that is wholly too dark, and that which no longer is
_SIGNAL = (0.015, 0.045)  # the level below which there is nothing to lift, and above which there surely is
_DETAIL = (0.015, 0.065)  # the same for the relative step to the next band of a cell
_SKY = (0.35, 0.6)  # the level that a sixth of a backlit photo reaches
_OVERHEAD = (0.05, 0.15)  # how much brighter its top third is than its bottom one
_TOLERATED = 0.53  # the murky share that is left alone, as in all but 3% of good photos; lower lifts more moody ones
_BESIDE_SKY = -0.1  # added to it where a bright sky makes murk less likely to be meant
_IF_MEANT = 0.03  # and where the picture looks like a night scene or a sunset
_ONSET = 0.08  # how far past the tolerated share the lift is whole; wider steadies bursts
_AIM = 0.4  # the murky share after a lift; lower shows more, and leaves less of the mood
_IF_FAULTY = -0.12  # added to it if the photo was mended and is murky still, as its darkness is then no choice
_MENDED = (0, 0.2)  # the largest setting, in strides, of a photo that was not, and of one that was
_LEFT = (0.42, 0.5)  # the murky share after a mending that did enough, and after one that fell short
_CLEAN_GAIN = 2.5  # how far most of a photo may rise in full color; beyond, its noise would show as colored blotches
_SATURATION = np.array(Controls(saturation=1), np.float32)
_KEEPS_HUES = 1 - np.array(Controls(temperature=1, tint=1), np.float32)


def fill_light(colors: Floats, settings: Floats, *, intended: float) -> Floats:
    """Return settings (9,) that add to `settings` as much lift as a core's colors (214, 3) still need.

    `intended`, in 0..1, is how surely the picture is meant as it is.
    """
    bands = _bands(colors)
    need = np.interp(_excess(bands, intended), (0, _ONSET), (0, 1))
    if not need:
        return settings
    mended, backlit = adjust(colors, settings).clip(0, 1), _backlit(bands)
    tried = _bands(_lift(mended, _GAINS[:, None, None], backlit))
    murks = _murk(tried, _worth_seeing(bands))
    fell_short = np.interp(np.abs(settings / STRIDES).max(), _MENDED, (0, 1)) * np.interp(murks[0], _LEFT, (0, 1))
    aim = _AIM + min(_BESIDE_SKY * backlit, _IF_FAULTY * fell_short)
    # A lift brings more detail out of the black, which a second pass must not find too murky either.
    misses = np.maximum(murks - aim, [_excess(lifted, intended) for lifted in tried])
    gain = np.interp(0, -np.minimum.accumulate(misses), _GAINS) ** (need * (1 - drawn(colors)))
    if gain == 1:
        return settings
    filled = refit(colors, _lift(mended, gain, backlit), settings, steps=4, free=_KEEPS_HUES)
    return bounded(filled - _SATURATION * min(_noisiness(colors, filled), np.log2(gain)))


def _noisiness(colors: Floats, settings: Floats) -> float:
    """Return the stops by which the settings raise the median level more than its color can bear."""
    before, after = (np.median(_bands(some)) + _SIGNAL[0] for some in (colors, adjust(colors, settings).clip(0, 1)))
    return max(float(np.log2(after / before / _CLEAN_GAIN)), 0)


def _excess(bands: Floats, intended: float) -> float:
    """Return by how much the murky share of (9, 4) bands is more than tolerated."""
    tolerated = _TOLERATED + _IF_MEANT * intended + _BESIDE_SKY * _backlit(bands) * (1 - intended)
    return float(_murk(bands, _worth_seeing(bands)) - tolerated)


def _bands(colors: Floats) -> Floats:
    """Return the levels (..., 9, 4) of each cell's four bands."""
    levels: Floats = colors[..., PALETTE, :].max(axis=-1).reshape(*colors.shape[:-2], 9, 4, 4).mean(axis=-1)
    return levels


def _worth_seeing(bands: Floats) -> Floats:
    """Return a weight in 0..1 for each of the (9, 4) bands."""
    steps = np.pad(np.abs(np.diff(bands)), ((0, 0), (1, 1)), mode="edge")
    detail = np.minimum(steps[:, :-1], steps[:, 1:]) / (bands + 0.03)
    weights: Floats = np.interp(bands, _SIGNAL, (0, 1)) * np.interp(detail, _DETAIL, (0, 1))
    return weights


def _backlit(bands: Floats) -> float:
    bright, overhead = np.quantile(bands, 5 / 6), bands[:3].mean() - bands[6:].mean()
    return float(np.interp(bright, _SKY, (0, 1)) * np.interp(overhead, _OVERHEAD, (0, 1)))


def _murk(bands: Floats, weights: Floats) -> Floats:
    """Return the dark share of the detail. One more band in the divisor keeps a nearly blank picture from counting."""
    share: Floats = (weights * np.interp(bands, _DARK, (1, 0))).sum(axis=(-2, -1)) / (weights.sum() + 1)
    return share


def _lift(colors: Floats, gain: Floats | float, backlit: float) -> Floats:
    """Multiply the shadows' distance from the photo's own black, and deepen that, or it turns milky. White stays."""
    black = max(colors[LADDER][1].max(), _SIGNAL[0])
    level = colors.max(axis=1, keepdims=True)
    above = (level - black).clip(0, None)
    rise = above * (gain / (1 + (gain - 1) * above) - 1) * (1 - backlit * above) ** 2
    drop = (level - above) * (1 - 1 / gain) * (1 - level)
    lifted: Floats = colors * (1 + (rise - drop) / (level + 1e-6))
    return lifted
