"""What each control of `auto` does to a color. docs/wire-core.md states the same as formulas.

Colors here are planes: (3, ..., n), channel first. Each control is a number, or an array that broadcasts against one
plane, so one call can try many settings.
"""

from typing import Any, NamedTuple

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS, power, to_linear, to_srgb


class Controls(NamedTuple):
    """The controls in the order in which they act."""

    black_point: Any
    white_point: Any
    exposure: Any
    temperature: Any
    tint: Any
    midtones: Any
    shadows: Any
    highlights: Any
    saturation: Any


LOWEST = Controls(-0.3, -0.5, -3, -2, -1.5, -1.5, -2, -2, -3)
HIGHEST = Controls(0.5, 0.45, 7, 2, 1.5, 1.5, 2, 2, 1.5)
STRIDES = np.array(Controls(0.1, 0.1, 0.7, 0.5, 0.4, 0.3, 0.7, 0.7, 0.5), np.float32)
"""A clear change in each control. Searching and fitting count in these units, so that all controls weigh alike."""

_NUDGE = 0.01  # of a stride, for finite differences in float32
_SHOULDER = 0.1  # how far below white the roll-off starts: wider is softer, and dulls more highlights
_TOE = 0.04  # the same above black
_GAMMA_OFFSET = 0.02  # keeps the slope of the midtone curve finite at black
_NOISE_LEVEL = 0.05  # below this, most of a camera's color is noise
_HEADROOM_USED = 0.7  # the share of a color's distance from clipping that added saturation may take


def adjust(colors: Floats, settings: Floats) -> Floats:
    """Apply settings (..., 9) to colors (..., n, 3). The leading axes broadcast."""
    controls = Controls(*np.moveaxis(settings, -1, 0)[..., None])
    colors = colors.reshape((1,) * (settings.ndim + 1 - colors.ndim) + colors.shape)
    planes = np.ascontiguousarray(np.moveaxis(colors, -1, 0))
    return np.moveaxis(shade(shape_tones(planes, controls), controls), 0, -1)


def adjust_with_slopes(colors: Floats, settings: Floats) -> tuple[Floats, Floats]:
    """Return `adjust`'s colors (..., n, 3), and their change (..., 9, n, 3) for a stride of each control."""
    nudges = np.eye(len(STRIDES) + 1, len(STRIDES), -1, np.float32) * STRIDES * _NUDGE
    adjusted = adjust(colors[..., None, :, :], settings[..., None, :] + nudges)
    return adjusted[..., 0, :, :], (adjusted[..., 1:, :, :] - adjusted[..., :1, :, :]) / _NUDGE


def shape_tones(planes: Floats, controls: Controls) -> Floats:
    ends = np.array([0, 1], np.float32).reshape((1,) * (planes.ndim - 1) + (2,))
    black, white = np.split(_expose(ends, controls), 2, axis=-1)
    values = _roll_off(_expose(planes, controls), white, _SHOULDER)
    values = 1 - _roll_off(1 - values, 1 - black, _TOE)
    inside = np.clip(values, 0, 1)
    return _bend(inside, controls) + (values - inside)


def shade(planes: Floats, controls: Controls) -> Floats:
    gray = planes[0] * LUMA_WEIGHTS[0] + planes[1] * LUMA_WEIGHTS[1] + planes[2] * LUMA_WEIGHTS[2]
    peak = planes.max(axis=0)
    limit = 1 + _HEADROOM_USED * np.maximum(1 - peak, 0) / (peak - gray + 1e-4)
    return gray + (planes - gray) * np.minimum(2**controls.saturation, limit)


def _expose(planes: Floats, controls: Controls) -> Floats:
    leveled = (planes - controls.black_point) / (1 - controls.white_point - controls.black_point)
    warm, magenta = controls.temperature / 2, controls.tint / 3
    stops = controls.exposure + np.stack([magenta + warm, -2 * magenta, magenta - warm])
    return to_srgb(to_linear(leveled) * 2**stops)


def _roll_off(values: Floats, top: Floats, width: float) -> Floats:
    knee = 1 - width
    squeeze = 1 / width - 1 / (np.maximum(top, 1) - knee)
    over = np.maximum(values - knee, 0)
    return values - over + over / (1 + squeeze * over)


def _bend(values: Floats, controls: Controls) -> Floats:
    gamma = 2**-controls.midtones
    low, high = _GAMMA_OFFSET**gamma, (1 + _GAMMA_OFFSET) ** gamma
    values = (power(values + _GAMMA_OFFSET, gamma) - low) / (high - low)
    rest = 1 - values
    values = values + (2**controls.shadows - 1) * values * rest * rest * rest
    return values - (2**-controls.highlights - 1) * (1 - values) * values * values * values
