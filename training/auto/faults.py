"""Made-up faults of many kinds and grades.

A fault is a change of saturation and then a curve for each channel, so that it costs a picture two OpenCV calls. The
functions below bend curves (n, 256, 3), each of the n in its own way.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import LUMA_WEIGHTS, to_bytes, to_linear, to_srgb

_KEEP = np.eye(3)
_TO_GRAY = np.tile(LUMA_WEIGHTS, (3, 1))
_QUARTER_TURN = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]]) / 3**0.5  # of hue, around gray
_SEVERAL = 0.6  # the share of photos in which other faults may join the main one


@dataclass(frozen=True)
class Recoloring:
    """A color matrix (3, 3), then a table (256, 3)."""

    matrix: Floats
    table: Bytes

    def __call__(self, pixels: Bytes) -> Bytes:
        return cv2.LUT(cv2.transform(pixels, self.matrix), self.table[None])


def _draw(rng: Generator, curves: Floats, low: float, high: float, *, channels: int = 1) -> Floats:
    return rng.uniform(low, high, (len(curves), 1, channels)).astype(np.float32)


def _scale(curves: Floats, pivot: Floats, factor: Floats) -> Floats:
    scaled: Floats = pivot + (curves - pivot) * factor
    return scaled


def _expose(curves: Floats, stops: Floats) -> Floats:
    return to_srgb(to_linear(curves) * 2**stops)


def _sink(curves: Floats, stops: Floats) -> Floats:
    """Darken in linear light while white stays white, as under a camera's tone curve."""
    light, gain = to_linear(curves), 2**-stops
    return to_srgb(gain * light / (1 + (gain - 1) * light))


def leave_raw(curves: Floats, rng: Generator) -> Floats:
    """An unretouched camera file: no contrast curve, and headroom kept for the highlights."""
    eased = 0.5 - np.sin(np.arcsin(1 - 2 * curves) / 3)  # undoes the S-curve 3x² − 2x³
    flat = curves + (eased - curves) * _draw(rng, curves, 0.1, 0.9)
    flat += (1 - flat) * _draw(rng, curves, 0, 0.06)
    return _expose(_sink(flat, _draw(rng, curves, 0, 1.3)), -_draw(rng, curves, -0.2, 1.5).clip(0, None))


def bend(curves: Floats, rng: Generator) -> Floats:
    """A wrong gamma: muddy or washed-out midtones."""
    bent: Floats = curves ** (2 ** (np.sign(_draw(rng, curves, -1, 1)) * _draw(rng, curves, 0.1, 0.9)))
    return bent


def backlight(curves: Floats, rng: Generator) -> Floats:
    """Exposed for the sky: all but the brightest tones are too dark."""
    sky = (curves / _draw(rng, curves, 0.7, 1)).clip(0, 1) ** 3
    return _expose(curves, -_draw(rng, curves, 1, 3.5) * (1 - sky))


def harden(curves: Floats, rng: Generator) -> Floats:
    """Too much contrast, as an overdone correction leaves."""
    pivot = _draw(rng, curves, 0.3, 0.6)
    return _scale(curves, pivot, _draw(rng, curves, 1.15, 1.6))


def cast(curves: Floats, rng: Generator) -> Floats:
    """A wrong white balance: mostly too warm or too cool, less often green or magenta."""
    warm, green = _draw(rng, curves, -0.65, 0.65), _draw(rng, curves, -0.45, 0.45) * _draw(rng, curves, 0, 1)
    stops = np.concatenate([warm, green, -warm], axis=2)
    return _expose(curves, stops - stops.max(axis=2, keepdims=True) * _draw(rng, curves, -0.5, 1.5).clip(0, 1))


def haze(curves: Floats, rng: Generator) -> Floats:
    veil = _draw(rng, curves, 0.6, 1) + _draw(rng, curves, -0.06, 0.06, channels=3) * _draw(rng, curves, 0, 1)
    hazy: Floats = curves + (veil - curves) * _draw(rng, curves, 0.06, 0.5)
    return hazy


def flatten(curves: Floats, rng: Generator) -> Floats:
    pivot = _draw(rng, curves, 0.25, 0.6)
    return _scale(curves, pivot, _draw(rng, curves, 0.45, 0.9))


def overexpose(curves: Floats, rng: Generator) -> Floats:
    stops = _draw(rng, curves, 0.3, 1.5)
    return np.where(_draw(rng, curves, 0, 1) < 0.6, _expose(curves, stops), _sink(curves, -1.5 * stops))


def underexpose(curves: Floats, rng: Generator) -> Floats:
    return _expose(curves, -_draw(rng, curves, 0.3, 2.5))


def blacken(curves: Floats, rng: Generator) -> Floats:
    """A shot several stops too dark, in which lamps and windows may still be bright."""
    stops, sunk = _draw(rng, curves, 2, 6), _draw(rng, curves, 0, 1.3).clip(0, 1)
    return _expose(_sink(curves, stops * sunk), -stops * (1 - sunk))


# How often each fault is the main one, and how often it joins another in a photo that has several.
_TONE_FAULTS: dict[Callable[[Floats, Generator], Floats], tuple[float, float]] = {
    leave_raw: (0.2, 0),
    bend: (0.11, 0.35),
    backlight: (0.06, 0),
    harden: (0.02, 0),
    cast: (0.08, 0.5),
    haze: (0.1, 0.12),
    flatten: (0.1, 0.25),
    overexpose: (0.07, 0.05),
    underexpose: (0.12, 0.2),
    blacken: (0.07, 0),
}
# The same for saturation, by the range of its factor.
_SATURATION_FAULTS = {(0.5, 0.95): (0.05, 0.5), (1.2, 1.8): (0.02, 0.03)}


def draw_faults(count: int, rng: Generator) -> list[Recoloring]:
    """Return ways to spoil a photo, each with one main fault and often more."""
    main_shares, joining = np.array([*_TONE_FAULTS.values(), *_SATURATION_FAULTS.values()]).T
    present = (rng.random(count) < _SEVERAL) & (rng.random((len(joining), count)) < joining[:, None])
    present[rng.choice(len(main_shares), count, p=main_shares), np.arange(count)] = True

    curves, saturation = _straight_curves(count), np.ones(count)
    for fault, hit in zip(_TONE_FAULTS, present, strict=False):
        curves[hit] = fault(curves[hit], rng).clip(0, 1)
    for factors, hit in zip(_SATURATION_FAULTS, present[len(_TONE_FAULTS) :], strict=True):
        saturation[hit] = rng.uniform(*factors, hit.sum())
    return _recolorings(saturation, np.zeros(count), curves)


def draw_manners(count: int, rng: Generator) -> list[Recoloring]:
    """Return ways in which another good photographer might have finished a photo. Black and white stay."""
    curves = _straight_curves(count)
    lift, contrast = rng.normal(0, (0.15, 0.25), (count, 1, 1, 2)).transpose(3, 0, 1, 2)
    curves += curves * (1 - curves) * (lift + contrast * (2 * curves - 1) + rng.normal(0, 0.04, (count, 1, 3)))
    return _recolorings(2 ** rng.normal(0, 0.15, count), rng.normal(0, 0.22, count), curves)


def _straight_curves(count: int) -> Floats:
    return np.tile(np.linspace(0, 1, 256, dtype=np.float32)[:, None], (count, 1, 3))


def _recolorings(saturation: Floats, hue_angles: Floats, curves: Floats) -> list[Recoloring]:
    turns = np.multiply.outer(np.cos(hue_angles), _KEEP) + np.multiply.outer(np.sin(hue_angles), _QUARTER_TURN)
    matrices = _TO_GRAY + saturation[:, None, None] * turns @ (_KEEP - _TO_GRAY)
    return [Recoloring(matrix, table) for matrix, table in zip(matrices, to_bytes(curves), strict=True)]
