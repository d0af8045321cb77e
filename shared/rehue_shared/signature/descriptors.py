"""What a photo shows, for finding good photos like it: the four descriptors that the paper takes from LIRE."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats, Integers

SIZES = (64, 256, 168, 192)
"""The lengths of the opponent histogram, the color autocorrelogram, PHOG and the JPEG coefficient histogram."""
TOP = 15  # a value takes four bits

_DISTANCES = (1, 3, 5, 7)
_ORIENTATIONS = 8  # LIRE has 30, which would cost 230 more bytes
_CANNY = (60, 150)  # lower thresholds take noise for edges
_JPEG_STEP = 16  # a typical quantizer: coefficients above it would survive compression


def global_descriptors(pixels: Bytes) -> Bytes:
    """Return the four descriptors of uint8 RGB `pixels`, whose sides are multiples of 8, end to end in 0..TOP."""
    parts = (opponent_histogram(pixels), autocorrelogram(pixels), phog(pixels), jpeg_histogram(pixels))
    # Square roots keep the small bins alive in four bits, and make Euclidean distance Hellinger's.
    return np.concatenate([np.rint(TOP * np.sqrt(part / max(part.max(), 1e-9))) for part in parts]).astype(np.uint8)


def auto_enhance(pixels: Bytes) -> Bytes:
    """Stretch the contrast until 1% of the values saturate at each end."""
    shares = np.bincount(pixels.ravel(), minlength=256).cumsum() / pixels.size
    low, high = np.searchsorted(shares, [0.01, 0.99])
    if low == high:
        return pixels
    return cv2.LUT(pixels, np.rint(np.interp(np.arange(256), [low, high], [0, 255])).astype(np.uint8))


def opponent_histogram(pixels: Bytes) -> Integers:
    """Count the pixels in 4×4×4 bins of red against green, yellow against blue, and intensity."""
    axes = np.array([[1 / 2, -1 / 2, 0, 128], [1 / 4, 1 / 4, -1 / 2, 128], [1 / 3, 1 / 3, 1 / 3, 0]])
    return np.bincount(_color_bins(cv2.transform(pixels, axes)).ravel(), minlength=64)


def autocorrelogram(pixels: Bytes) -> Floats:
    """For 64 colors and four distances, the chance that a pixel that far from one of the color has it too."""
    colors = _color_bins(pixels)
    reach = max(_DISTANCES)
    here = colors[:-reach, :-reach]
    chances = []
    for distance in _DISTANCES:
        right, below = colors[:-reach, distance:], colors[distance:, :-reach]
        same = np.concatenate([here[here == there[: len(here), : here.shape[1]]] for there in (right, below)])
        chances.append(np.bincount(same, minlength=64) / 2)
    return np.ravel(chances / np.bincount(here.ravel(), minlength=64).clip(1))


def phog(pixels: Bytes) -> Floats:
    """Histograms of the orientation of Canny edges, weighted by their strength, on grids of 1×1, 2×2 and 4×4."""
    gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    dx, dy = cv2.spatialGradient(gray)
    rows, columns = np.nonzero(cv2.Canny(dx, dy, *_CANNY))
    gradients = dx[rows, columns] + 1j * dy[rows, columns]
    orientations = np.rint(np.angle(gradients) / np.pi * _ORIENTATIONS).astype(int) % _ORIENTATIONS
    levels = []
    for grid in (1, 2, 4):
        cells = rows * grid // gray.shape[0] * grid + columns * grid // gray.shape[1]
        counts = np.bincount(cells * _ORIENTATIONS + orientations, np.abs(gradients), grid**2 * _ORIENTATIONS)
        levels.append(counts * grid)
    return np.concatenate(levels)


def jpeg_histogram(pixels: Bytes) -> Floats:
    """For Y, Cr and Cb and each of the 64 DCT frequencies, the share of 8×8 blocks in which JPEG would keep it."""
    basis = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS)
    planes = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb) - np.float32(128)
    blocks = planes.reshape(-1, 8, planes.shape[1] // 8, 8, 3).transpose(4, 0, 2, 1, 3).reshape(3, -1, 64)
    return np.ravel((np.abs(blocks @ np.kron(basis, basis)) > _JPEG_STEP / 2).mean(axis=1))


def _color_bins(pixels: Bytes) -> Integers:
    quarters = pixels >> 6
    return quarters[..., 0] << 4 | quarters[..., 1] << 2 | quarters[..., 2]
