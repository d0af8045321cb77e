"""Find the settings that take some colors to others."""

import numpy as np

from rehue_shared.adjustment.controls import STRIDES, adjust_with_slopes, bounded
from rehue_shared.arrays import Floats
from rehue_shared.signature.core import LADDER, PALETTE

_ALL = np.ones_like(STRIDES)
_TELLING = np.r_[PALETTE.start : PALETTE.stop : 3, LADDER]  # enough of a core's colors to fit to
_DAMPING = 1e-4  # mean squared error for each squared stride: keeps controls that could cancel each other from drifting


def refit(colors: Floats, targets: Floats, start: Floats, *, steps: int, free: Floats = _ALL) -> Floats:
    """Return settings (9,) that take a core's colors (214, 3) near targets (214, 3)."""
    return fit_settings(colors[_TELLING], targets[_TELLING], start, steps=steps, free=free)


def fit_settings(colors: Floats, targets: Floats, start: Floats, *, steps: int, free: Floats = _ALL) -> Floats:
    """Return settings (..., 9) that take colors (n, 3) near targets (..., n, 3), by Gauss-Newton steps from `start`.

    `free` (9,) is 1 for each control that may move, and 0 for the others.
    """
    settings = start
    for _ in range(steps):
        adjusted, slopes = adjust_with_slopes(colors, settings)
        slopes = slopes.reshape(*slopes.shape[:-2], -1) * free[:, None]
        errors = (targets - adjusted).reshape(*targets.shape[:-2], -1, 1)
        normal = slopes @ slopes.mT + _DAMPING * colors.size * np.eye(len(STRIDES))
        settings = bounded(settings + np.linalg.solve(normal, slopes @ errors)[..., 0] * STRIDES)
    return settings
