"""What each control of `auto` does to a color. docs/internals/wire-core.md states the same as formulas.

Two steps: `shape_tones` treats each channel alone, and `_shade` then moves a color toward or away from its gray.
Inside this module colors are planes, (3, ..., n), and each control is an array that broadcasts against one plane.
So one call can try many settings.
"""

from typing import Any, NamedTuple

import numpy as np

from rehue_shared.arrays import Floats
from rehue_shared.color import LUMA_WEIGHTS, power, to_linear, to_srgb


class Controls(NamedTuple):
    """A value for each control, in the order in which they act. `Adjustment` tells what each means."""

    black_point: Any = 0
    white_point: Any = 0
    exposure: Any = 0
    temperature: Any = 0
    tint: Any = 0
    midtones: Any = 0
    shadows: Any = 0
    highlights: Any = 0
    saturation: Any = 0


# Within these limits every curve rises, so no two tones swap places.
LOWEST = Controls(-0.3, -0.5, -3, -2, -1.5, -1.5, -2, -2, -3)
HIGHEST = Controls(0.5, 0.45, 7, 2, 1.5, 1.5, 2, 2, 1.5)
STRIDES = np.array(Controls(0.1, 0.1, 0.7, 0.5, 0.4, 0.3, 0.7, 0.7, 0.5), np.float32)
"""A clear change in each control. Searching and fitting count in these units, so that all controls weigh alike."""
HEADROOM_USED = 0.7
"""The share of a channel's distance from clipping that a change of saturation may take."""

_NUDGE = 0.01  # of a stride, for finite differences in float32
_SHOULDER = 0.1  # how far below white the roll-off starts: wider is softer, and dulls more highlights
_TOE = 0.04  # the same above black
_GAMMA_OFFSET = 0.02  # keeps the slope of the midtone curve finite at black
_NOISE_LEVEL = 0.05  # below this, much of a camera's color is noise
_NOISE_GAIN = 2  # how much that noise may grow: less leaves lifted shadows cleaner, and grayer


def bounded(settings: Floats) -> Floats:
    """Hold settings (..., 9) to the controls' limits."""
    return np.clip(settings, LOWEST, HIGHEST).astype(np.float32)


def adjust(colors: Floats, settings: Floats) -> Floats:
    """Apply settings (..., 9) to colors (..., n, 3). The leading axes broadcast."""
    controls = Controls(*np.moveaxis(settings, -1, 0)[..., None])
    colors = colors.reshape((1,) * (settings.ndim + 1 - colors.ndim) + colors.shape)
    planes = np.ascontiguousarray(np.moveaxis(colors, -1, 0))
    return np.moveaxis(_shade(shape_tones(planes, controls), controls), 0, -1)


def adjust_with_slopes(colors: Floats, settings: Floats) -> tuple[Floats, Floats]:
    """Return `adjust`'s colors (..., n, 3), and their change (..., 9, n, 3) for a stride of each control."""
    nudges = np.eye(len(STRIDES) + 1, len(STRIDES), -1, np.float32) * STRIDES * _NUDGE
    adjusted = adjust(colors[..., None, :, :], settings[..., None, :] + nudges)
    return adjusted[..., 0, :, :], (adjusted[..., 1:, :, :] - adjusted[..., :1, :, :]) / _NUDGE


def shape_tones(planes: Floats, controls: Controls) -> Floats:
    """Apply all controls but saturation. What would pass black or white is rolled off to just reach it."""
    black, white = np.split(_expose(_grays(0, 1, planes.ndim), controls), 2, axis=-1)
    values = _roll_off(_expose(planes, controls), white, _SHOULDER)
    values = 1 - _roll_off(1 - values, 1 - black, _TOE)
    inside = np.clip(values, 0, 1)
    shaped: Floats = _bend(inside, controls) + (values - inside)
    return shaped


def noise_guard(controls: Controls) -> tuple[Floats, Floats]:
    """Return the share of its color that black loses, and the luma from which on none is lost.

    The share is 0 unless the controls lift the deepest shadows steeply.
    """
    shaped = shape_tones(_grays(0, _NOISE_LEVEL, np.ndim(controls.exposure) + 1), controls)
    black, noisy = np.split(_gray(shaped), 2, axis=-1)
    gain = (noisy - black) / _NOISE_LEVEL
    return 1 - _NOISE_GAIN / np.maximum(gain, _NOISE_GAIN), np.maximum(noisy, _NOISE_LEVEL)


def _grays(first: float, second: float, dimensions: int) -> Floats:
    return np.array([first, second], np.float32, ndmin=dimensions)


def _gray(planes: Floats) -> Floats:
    gray: Floats = planes[0] * LUMA_WEIGHTS[0] + planes[1] * LUMA_WEIGHTS[1] + planes[2] * LUMA_WEIGHTS[2]
    return gray


def _expose(planes: Floats, controls: Controls) -> Floats:
    leveled = (planes - controls.black_point) / (1 - controls.white_point - controls.black_point)
    warm, magenta = controls.temperature / 2, controls.tint / 3
    stops = controls.exposure + np.stack([magenta + warm, -2 * magenta, magenta - warm])
    return to_srgb(to_linear(leveled) * 2**stops)


def _roll_off(values: Floats, top: Floats, width: float) -> Floats:
    """Squeeze what lies between 1 − width and `top` under 1, with no kink. A top below 1 changes nothing."""
    knee = 1 - width
    squeeze = 1 / width - 1 / (np.maximum(top, 1) - knee)
    over = np.maximum(values - knee, 0)
    rolled: Floats = values - over + over / (1 + squeeze * over)
    return rolled


def _bend(values: Floats, controls: Controls) -> Floats:
    """The tone curve, from 0..1 onto 0..1."""
    gamma = 2**-controls.midtones
    low, high = _GAMMA_OFFSET**gamma, (1 + _GAMMA_OFFSET) ** gamma
    values = (power(values + _GAMMA_OFFSET, gamma) - low) / (high - low)
    rest = 1 - values
    values = values + (2**controls.shadows - 1) * values * rest * rest * rest
    bent: Floats = values - (2**-controls.highlights - 1) * (1 - values) * values * values * values
    return bent


def _shade(planes: Floats, controls: Controls) -> Floats:
    gray = _gray(planes)
    loss, clean = noise_guard(controls)
    factor = 2**controls.saturation * (1 - loss * np.clip(1 - gray / clean, 0, 1))
    shaded: Floats = planes + np.minimum((planes - gray) * (factor - 1), HEADROOM_USED * np.abs(1 - planes))
    return shaded
