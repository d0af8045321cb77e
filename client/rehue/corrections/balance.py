"""White balance and exposure as a gain for each channel."""

import numpy as np

from rehue_shared.arrays import Floats

MAX_GAIN = 1.5
SHOULDER = 3  # higher keeps the gains constant further up, and bends harder just below white


def apply_balance(colors: Floats, gains: tuple[float, float, float]) -> Floats:
    """Scale the channels of (..., 3) colors, with a shoulder that keeps white white, so that nothing clips."""
    scale = np.array(gains, np.float32)
    return np.asarray(
        colors * scale / (1 + (scale**SHOULDER - 1) * np.clip(colors, 0, 1) ** SHOULDER) ** (1 / SHOULDER)
    )
