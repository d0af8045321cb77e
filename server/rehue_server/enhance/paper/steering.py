"""Find the controls that change a photo's levels of brightness, contrast and saturation by given shares."""

import cv2
import numpy as np

from rehue_server.enhance.paper.sampling import LIMITS
from rehue_shared.adjustment.paper import UNIT, saturation_matrix, tone
from rehue_shared.arrays import Bytes, Floats
from rehue_shared.color import to_floats

_REACH = np.log([3, 1.5, 2])  # of each control. Levels that need more, as a blank photo's do, are not reached
_AIM = LIMITS - (0.01, 0.004, 0.01)  # the whole photo responds a little otherwise than its samples
_ROUNDS = 2  # of Newton's method after the first guess; more come closer to the levels asked for
_RETREATS = 4  # of a candidate that has overshot, before it gives way to the untouched photo
_PROBE = 0.1
_DAMPING = 1e-3  # leaves a control at rest if it has no effect, like saturation on a gray photo
_THINNING = 5  # Newton's method looks at every fifth sample
_FLOOR = 1e-4  # keeps the ratios of levels finite for black, flat and gray photos


def levels(colors: Floats) -> Floats:
    """Return (n, 3) for n sets of colors (n, ..., 3): the mean V, the standard deviation of RGB, and the mean S."""
    values = colors.reshape(len(colors), -1)
    evenly = np.full(values.shape[1] // 3, 3 / values.shape[1], np.float32)
    _, saturation, value = (evenly @ cv2.cvtColor(values.reshape(len(colors), -1, 3), cv2.COLOR_RGB2HSV)).T
    return np.column_stack([value, _deviation(values), saturation])


def _deviation(values: Floats) -> Floats:
    """Return the standard deviation along the last axis, several times faster than `np.std`."""
    centered = values - values @ np.full((values.shape[-1], 1), 1 / values.shape[-1], np.float32)
    variance: Floats = np.vecdot(centered, centered) / values.shape[-1]
    return np.sqrt(variance)


def paint(samples: Bytes, controls: Floats, pivot: float) -> Floats:
    """Return uint8 colors (..., 3) as each of n adjustments leaves them, (n, ..., 3) in 0..1.

    `controls` is (n, 3): brightness, contrast and saturation.
    """
    brightness, contrast, saturation = controls.T.astype(np.float32)
    curves = tone(to_floats(np.arange(256, dtype=np.uint8)), brightness[:, None], contrast[:, None], pivot)
    painted: Floats = curves.take(samples.reshape(-1, 3), axis=1) @ saturation_matrix(saturation).mT.copy()
    return painted.clip(0, 1, out=painted).reshape(-1, *samples.shape)


def steer(samples: Bytes, changes: Floats, pivot: float) -> tuple[Floats, Floats]:
    """Return (n, 3) controls that make about the (n, 3) relative `changes`, and the samples as they paint them.

    The controls are rounded as on the wire, and none takes a level past `LIMITS`.
    """
    logs = _solve(samples.reshape(-1, 3)[_THINNING // 2 :: _THINNING], changes * _AIM / LIMITS, pivot)
    own = levels(to_floats(samples)[None]) + _FLOOR
    painted = paint(samples, _rounded(logs), pivot)
    rows, latest = np.arange(len(logs)), painted
    for retreats_left in reversed(range(_RETREATS + 1)):
        change = np.abs((levels(latest) + _FLOOR) / own - 1)
        over = (change > (LIMITS + _AIM) / 2).any(axis=1)
        if not over.any():
            break
        rows = rows[over]
        logs[rows] *= (_AIM / change[over].clip(1e-6)).min(axis=1, keepdims=True) if retreats_left else 0
        painted[rows] = latest = paint(samples, _rounded(logs[rows]), pivot)
    return _rounded(logs), painted


def _solve(samples: Bytes, changes: Floats, pivot: float) -> Floats:
    """Return the logarithms of the controls. Each moves all three levels, so they are solved for together."""
    own = levels(to_floats(samples)[None]) + _FLOOR

    def effect(logs: Floats) -> Floats:
        return np.log((levels(paint(samples, np.exp(logs), pivot)) + _FLOOR) / own)

    slopes = (effect(_PROBE * np.eye(3)) - effect(-_PROBE * np.eye(3))) / (2 * _PROBE)
    inverse = np.linalg.solve(slopes.T @ slopes + _DAMPING * np.eye(3), slopes.T)
    wanted = np.log1p(changes)
    logs: Floats = (wanted @ inverse).clip(-_REACH, _REACH)
    for _ in range(_ROUNDS):
        logs = (logs + (wanted - effect(logs)) @ inverse).clip(-_REACH, _REACH)
    return logs


def _rounded(logs: Floats) -> Floats:
    controls: Floats = np.rint(np.exp(logs) * UNIT) / UNIT
    return controls
