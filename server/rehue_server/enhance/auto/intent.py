"""Recognize pictures that look faulty on purpose: night scenes, sunsets, pages and screenshots.

Few of the good photos are such pictures, so the network tends to take them for dark, tinted or flat. Each cue is a
ramp between two values and not a threshold, so that the shots of a burst are judged alike.
"""

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import luma
from rehue_shared.signature.core import PALETTE, PEAKS

_LIT = (0.9, 0.97)  # the level that the brightest lights reach. An underexposed photo has none near white
_NIGHT = (0.45, 0.33)  # the luma that a sixth of the photo reaches
_OVERHEAD = (0.25, 0.15)  # how much brighter the top third is than the bottom one: more is a backlit subject
_VISIBLE = (0.05, 0.09)  # the median luma: below, a night scene is too dark to see, meant or not
_COLORED = (0.3, 0.4)  # mean saturation: lamps and the night sky are colored, and a dim room is drab
_GREEN = (0.5, 0.3)  # the share of colors that are mostly green: foliage is lit by day
_SKYLIGHT = (0, 0.1)  # how much brighter a sunset's top third is than its bottom one
_GLOW = (0.3, 0.45)  # red over blue in the warmest of the sky, more than a cast gives
_DUSK = (0.4, 0.3)  # the luma of the bottom third
_SAME = 1.5 / 255  # how far two colors of one flat fill may differ
_FLAT = (0.2, 0.28)  # the share of the picture in one flat fill
_SPREAD = (4, 6)  # the number of cells in which it occurs: a clear sky fills three
_UNCLIPPED = (0.03, 0.95)  # a fill beyond these levels may be a crushed shadow or a blown sky
_LEGIBLE = (0.6, 0.75)  # the level that the brightest text reaches
_PAPER = (0.4, 0.5)  # the median luma of a page
_EVEN = (0.16, 0.11)  # how much brighter than that its brightest parts are, and how much they vary across it
_BLOWN = (0.99, 0.96)  # the luma of those parts. The network knows white pages, and tells them from blown photos
_ONE_TINT = (0.035, 0.02)  # the standard deviation of the differences between channels
_INK = (0.2, 0.3)  # how much darker its ink is


def meant(colors: Floats) -> float:
    """Return how surely, in 0..1, a core's colors (214, 3) are those of a picture that is meant as it is."""
    return max(_night(colors), _sunset(colors), drawn(colors))


def drawn(colors: Floats) -> float:
    """Return the same for pictures that show no scene, and so no light: screenshots and pages."""
    return max(_screenshot(colors), _page(colors))


def _night(colors: Floats) -> float:
    """Dark throughout and rich in color, with lights that reach white."""
    palette = colors[PALETTE]
    tones = luma(palette)
    top, _, bottom = tones.reshape(3, -1).mean(axis=1)
    return min(
        _ramp(colors[PEAKS][6].max(), _LIT),
        _ramp(np.quantile(tones, 5 / 6), _NIGHT),
        _ramp(top - bottom, _OVERHEAD),
        _ramp(np.median(tones), _VISIBLE),
        _ramp(np.ptp(palette, axis=1).sum() / (palette.max(axis=1) + 0.02).sum(), _COLORED),
        _ramp((palette.argmax(axis=1) == 1).mean(), _GREEN),
    )


def _sunset(colors: Floats) -> float:
    """A sky that glows, over darker ground."""
    bands = colors[PALETTE].reshape(9, 4, 4, 3).mean(axis=2)
    sky = bands[:6, 2:]
    top, _, bottom = luma(bands).reshape(3, -1).mean(axis=1)
    return min(
        _ramp(colors[PEAKS][5, 0], _LIT),
        _ramp(np.sort(sky[..., 0] - sky[..., 2], axis=None)[-3:].mean(), _GLOW),
        _ramp(bottom, _DUSK),
        _ramp(top - bottom, _SKYLIGHT),
    )


def _screenshot(colors: Floats) -> float:
    """Much of one exact color, in most parts of the picture, which no lit surface has."""
    palette = colors[PALETTE]
    same = np.abs(palette[:, None] - palette).max(axis=2) < _SAME
    unclipped = (palette.max(axis=1) > _UNCLIPPED[0]) & (palette.min(axis=1) < _UNCLIPPED[1])
    fill = same[np.argmax(same.sum(axis=1))]
    return min(
        _ramp((fill & unclipped).mean(), _FLAT),
        _ramp(fill.reshape(9, -1).any(axis=1).sum(), _SPREAD),
        _ramp(colors[PEAKS][6].max(), _LEGIBLE),
    )


def _page(colors: Floats) -> float:
    """The same light paper in every cell, nothing brighter than it, and a little dark ink."""
    tones, peaks = luma(colors[PALETTE]), luma(colors[PEAKS])
    paper, brightest = np.median(tones), tones.reshape(9, 4, 4)[:, 3].mean(axis=1)
    return min(
        _ramp(paper, _PAPER),
        _ramp(max(peaks[4] - paper, np.ptp(brightest)), _EVEN),
        _ramp(brightest.max(), _BLOWN),
        _ramp(np.diff(colors[PALETTE]).std(axis=0).max(), _ONE_TINT),
        _ramp(paper - peaks[2], _INK),
    )


def _ramp(value: float | np.floating, ends: tuple[float, float]) -> float:
    """Return 0 at the first of `ends` and 1 at the second, whichever is larger."""
    return float(np.clip((value - ends[0]) / (ends[1] - ends[0]), 0, 1))
