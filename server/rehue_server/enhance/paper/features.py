"""The 3176 features that photos are ranked by: extracted from pixels, or predicted from a signature."""

import cv2
import numpy as np

from rehue_server.enhance.paper.hues import HUE_BINS, hue_bins
from rehue_shared.arrays import Bytes, Floats, Integers
from rehue_shared.color import luma, to_floats
from rehue_shared.images import Preview
from rehue_shared.signature import texture
from rehue_shared.signature.paper import SAMPLES_PER_CELL, PaperSignature, cell_colors, to_square
from rehue_shared.signature.samples import CELLS

VISUAL = HUE_BINS * 10 * 10
"""The length of the HSV histogram, with which the features start."""
PARAMETER = 144
"""The length of each vector that follows: brightness, contrast, saturation and sharpness."""
FEATURES = VISUAL + 4 * PARAMETER

_LEVELS = 16
_LOG_STEP = np.log(texture.THRESHOLDS[1] / texture.THRESHOLDS[0])
_QUIET = 0.2  # of 255: a step of luma that is only rounding, and says nothing about a gain


def extract_features(preview: Preview) -> Floats:
    """Return the (3176,) features of a photo from its pixels. A server never has those: this is the yardstick."""
    gray = texture.intensity(to_square(preview))
    return _assemble(cell_colors(preview)[None], texture.local_contrast(gray), texture.sharpness(gray)).ravel()


def predict_features(signature: PaperSignature, painted: Bytes) -> Floats:
    """Return the (n, 3176) features of n versions of a photo, from its samples as each paints them: (n, 9, 100, 3).

    The histograms are those of the samples. A version multiplies a cell's local contrast and Fourier coefficients by
    one gain: the slope of its tone curve, averaged over the tones in which the cell's contrast lies.
    """
    gains = _gains(signature, painted)
    contrast = signature.contrast.reshape(3, 4, 3, 4) * gains.reshape(-1, 3, 1, 3, 1)
    return _assemble(painted, contrast, _shifted(signature.sharpness, gains))


def _gains(signature: PaperSignature, painted: Bytes) -> Floats:
    """Return (n, 9). The slopes are read off the samples, in ten bands of their luma."""
    ranks = luma(signature.samples).argsort(kind="stable").argsort()
    bands = np.eye(texture.TONES, dtype=np.float32)[ranks * texture.TONES // SAMPLES_PER_CELL]
    to_steps = np.diff(bands) * (texture.TONES / SAMPLES_PER_CELL)
    before, after = (
        np.abs(luma(colors.astype(np.float32)).swapaxes(0, 1) @ to_steps) + _QUIET
        for colors in (signature.samples[None], painted)
    )
    return np.average(after / before, 2, np.broadcast_to(signature.tone_shares[:, None] + 1e-6, after.shape)).T


def _shifted(sharpness: Floats, gains: Floats) -> Floats:
    """A coefficient exceeds a threshold after a gain if it exceeded threshold / gain before."""
    places = np.arange(_LEVELS) - np.log(gains[..., None]) / _LOG_STEP
    left = places.astype(int).clip(0, _LEVELS - 2)
    cells = np.arange(CELLS)[:, None]
    shares: Floats = sharpness[cells, left] + (places - left) * np.diff(sharpness)[cells, left]
    return shares.clip(0, 1)


def _assemble(colors: Bytes, contrast: Floats, sharpness: Floats) -> Floats:
    """Add the histograms of (n, 9, m, 3) colors to the texture of n images.

    Colors are rounded, as a file's are: in floats, a gray would have whatever hue its last bit gave it.
    """
    count, pixels = len(colors), colors.shape[2]
    hue, saturation, value = cv2.split(cv2.cvtColor(to_floats(colors).reshape(-1, pixels, 3), cv2.COLOR_RGB2HSV))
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
