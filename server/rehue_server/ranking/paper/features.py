"""The 3176 features that photos are ranked by: extracted from pixels, or predicted from a signature."""

import cv2
import numpy as np

from rehue_server.ranking.paper.hues import HUE_BINS, hue_bins
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import luma, to_floats
from rehue_shared.signature import texture
from rehue_shared.signature.paper import PaperSignature
from rehue_shared.signature.samples import CELLS, split_cells

VISUAL = HUE_BINS * 10 * 10
"""The length of the HSV histogram, with which the features start."""
PARAMETER = 144
"""The length of each vector that follows: brightness, contrast, saturation and sharpness."""
FEATURES = VISUAL + 4 * PARAMETER

_LEVELS = 16
_LOG_STEP = np.log(texture.THRESHOLDS[1] / texture.THRESHOLDS[0])
_QUIET = 0.5 / 255  # a spread of luma that is only rounding, and says nothing about a gain


def extract_features(square: Bytes) -> Floats:
    """Return the (3176,) features of all pixels of a photo at `texture.SIDE`. A server never has those."""
    gray = texture.intensity(square)
    colors = to_floats(split_cells(square))
    return _assemble(colors[None], texture.local_contrast(gray)[None], texture.sharpness(gray)[None])[0]  # type: ignore[no-any-return]


def predict_features(signature: PaperSignature, painted: Floats) -> Floats:
    """Return the (n, 3176) features of n versions of a photo, from its samples as (n, 9, 100, 3) painted in 0..1.

    The histograms are those of the samples. Where a version spreads a cell's luma by some gain, it is taken to
    multiply the local contrast and the Fourier coefficients there by the same.
    """
    gains = (luma(painted).std(axis=-1) + _QUIET) / (luma(to_floats(signature.samples)).std(axis=-1) + _QUIET)
    contrast = signature.contrast.reshape(3, 4, 3, 4) * gains.reshape(-1, 3, 1, 3, 1)
    # A coefficient exceeds a threshold after the gain if it exceeded threshold / gain before.
    levels = np.arange(_LEVELS)
    shifts = np.log(gains) / _LOG_STEP
    sharpness = [np.interp(levels - shifts[:, [cell]], levels, signature.sharpness[cell]) for cell in range(CELLS)]
    return _assemble(painted, contrast, np.stack(sharpness, axis=1))


def _assemble(colors: Floats, contrast: Floats, sharpness: Floats) -> Floats:
    """Add the histograms of (n, 9, m, 3) colors to the texture of n images."""
    count, pixels = len(colors), colors.shape[2]
    hue, saturation, value = cv2.split(cv2.cvtColor(colors.reshape(-1, pixels, 3), cv2.COLOR_RGB2HSV))
    hsv = hue_bins().take(hue.astype(np.int16)) * 100 + (_bin(saturation, 10) * 10 + _bin(value, 10))
    parts = (
        _histograms(hsv.reshape(count, -1), VISUAL),
        _histograms(_bin(value, _LEVELS), _LEVELS),
        contrast,
        _histograms(_bin(saturation, _LEVELS), _LEVELS),
        sharpness,
    )
    return np.concatenate([part.reshape(count, -1) for part in parts], axis=1, dtype=np.float32)


def _bin(values: Floats, bins: int) -> Bytes:
    return (values * np.float32(bins - 1e-4)).astype(np.uint8)  # so that 1 falls in the last bin


def _histograms(indices: Integers, bins: int) -> Floats:
    """Return the (rows, bins) shares of each row of `indices`."""
    rows, length = indices.shape
    counts = np.bincount((indices + bins * np.arange(rows)[:, None]).ravel(), minlength=rows * bins)
    return np.divide(counts.reshape(rows, bins), length, dtype=np.float32)
