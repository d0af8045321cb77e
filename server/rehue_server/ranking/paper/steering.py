"""Find the controls that change a photo's levels of brightness, contrast and saturation by given shares."""

import cv2
import numpy as np

from rehue_server.ranking.paper.sampling import LIMITS
from rehue_shared.adjustment.paper import UNIT, saturation_matrix, tone
from rehue_shared.arrays import Floats

_REACH = np.log([3, 1.5, 2])  # of each control. Levels that need more, as a blank photo's do, are not reached
_ROUNDS = 3  # of Newton's method; more come closer to the levels asked for
_PROBE = 0.1
_DAMPING = 1e-3  # leaves a control at rest if it has no effect, like saturation on a gray photo
_THINNING = 3  # steering looks at every third sample
_FLOOR = 1e-3  # keeps the ratios of levels finite for black, flat and gray photos


def levels(colors: Floats) -> Floats:
    """Return (n, 3) for n sets of colors (n, ..., 3): the mean V, the standard deviation of RGB, and the mean S."""
    colors = colors.reshape(len(colors), -1, 3)
    _, saturation, value = cv2.split(cv2.cvtColor(colors, cv2.COLOR_RGB2HSV))
    return np.column_stack([value.mean(axis=1), colors.std(axis=(1, 2)), saturation.mean(axis=1)])


def paint(colors: Floats, controls: Floats, pivot: float) -> Floats:
    """Return colors (..., 3) as each of n adjustments leaves them, (n, ..., 3) in 0..1.

    `controls` is (n, 3): brightness, contrast and saturation.
    """
    brightness, contrast, saturation = controls.T.astype(np.float32)
    toned = tone(colors.reshape(-1, 3), brightness[:, None, None], contrast[:, None, None], pivot)
    painted: Floats = toned @ saturation_matrix(saturation).mT
    return painted.clip(0, 1, out=painted).reshape(-1, *colors.shape)


def steer(colors: Floats, changes: Floats, pivot: float) -> Floats:
    """Return (n, 3) controls, rounded as on the wire, that make about the (n, 3) relative `changes` to `colors`.

    Each control moves all three levels, so they are solved for together.
    """
    colors = colors.reshape(-1, 3)[1::_THINNING]
    own = levels(colors[None]) + _FLOOR

    def effect(logs: Floats) -> Floats:
        return np.log((levels(paint(colors, np.exp(logs), pivot)) + _FLOOR) / own)

    slopes = (effect(_PROBE * np.eye(3)) - effect(-_PROBE * np.eye(3))) / (2 * _PROBE)
    inverse = np.linalg.solve(slopes.T @ slopes + _DAMPING * np.eye(3), slopes.T)
    wanted = np.log1p(changes)
    logs = (wanted @ inverse).clip(-_REACH, _REACH)
    for _ in range(_ROUNDS - 1):
        logs = (logs + (wanted - effect(logs)) @ inverse).clip(-_REACH, _REACH)
    return np.rint(np.exp(logs) * UNIT) / UNIT


def within_limits(painted: Floats) -> Floats:
    """Tell which of n versions (n, ..., 3) keep their levels within the paper's limits of the first one's."""
    reached = levels(painted) + _FLOOR
    return (np.abs(reached / reached[0] - 1) <= LIMITS).all(axis=1)
