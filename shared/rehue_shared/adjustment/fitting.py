"""Find the settings that meet some aim, such as taking these colors to those."""

from collections.abc import Callable, Collection

import numpy as np

from rehue_shared.adjustment.controls import CONTROLS, STRIDES, adjust, bounded
from rehue_shared.arrays import Floats
from rehue_shared.color import to_lab

_NUDGE = 0.01  # of a stride, for finite differences in float32
_DAMPING = 1e-5  # mean squared residual for each squared stride: keeps controls that could cancel from drifting
_STEP_LENGTHS = np.array([0, 0.1, 0.3, 0.6, 1])[:, None]
_LONGEST_STEP = 4  # strides
_MOST_STEPS = 12


def solve(residuals: Callable[[Floats], Floats], start: Floats, free: Collection[str] = CONTROLS) -> Floats:
    """Return settings (15,) whose residuals are least, by Gauss-Newton steps in the `free` controls.

    `residuals` takes settings (k, 15), and returns (k, ...) on the scale of colors.
    """
    moves = np.diag(STRIDES)[[name in free for name in CONTROLS]]
    settings = bounded(start)
    for _ in range(_MOST_STEPS if len(moves) else 0):
        nudged = np.vstack([settings, settings + _NUDGE * moves], dtype=np.float32)
        here, *near = residuals(nudged).reshape(len(nudged), -1)
        slopes = (near - here) / _NUDGE
        step = np.linalg.solve(slopes @ slopes.T + _DAMPING * len(here) * np.eye(len(moves)), -slopes @ here)
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
        tries = bounded(settings + _STEP_LENGTHS * (step @ moves))
        errors = np.square(residuals(tries)).reshape(len(tries), -1).mean(axis=1)
        settings = tries[errors.argmin()]
        if errors.min() >= 0.97 * errors[0]:
            break
    return settings


def fit_settings(colors: Floats, targets: Floats, start: Floats, free: Collection[str] = CONTROLS) -> Floats:
    """Return settings (15,) that take colors (n, 3) near targets (n, 3)."""
    differences = differences_from(targets)
    return solve(lambda settings: differences(adjust(colors, settings)), start, free)


def differences_from(targets: Floats) -> Callable[[Floats], Floats]:
    """Return a function from colors (..., n, 3) to residuals, weighted about as CIE94 does, on a scale of 0..1."""
    wanted = to_lab(targets)
    tolerance = 1 + 0.03 * np.hypot(wanted[:, 1:2], wanted[:, 2:])
    weights = np.hstack([np.ones_like(tolerance), 1.3 / tolerance, 1.3 / tolerance]) / 100
    return lambda colors: (to_lab(colors) - wanted) * weights


def combine(colors: Floats, first: Floats, then: Floats) -> Floats:
    """Return one set of settings (15,) that does to colors (n, 3) what two do in turn."""
    if not (first.any() and then.any()):
        return first + then
    # These act last, or on regions, so they simply add up.
    free = CONTROLS.keys() - {"backlight", "white_point", "white_red", "white_blue"}
    return fit_settings(colors, adjust(adjust(colors, first), then), first + then, free)
