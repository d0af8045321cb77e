"""The enhancement paper's local RMS contrast (its equation 5) and FFT sharpness (6 and 7)."""

import cv2
import numpy as np

from rehue_shared.arrays import Bytes, Floats

SIDE = 192
"""Texture is measured on a square of this many pixels, whatever the photo's size and shape.

It gives each of the 12×12 contrast cells 2×2 whole blocks, and even a thumbnail of 384×256 is still reduced to it.
"""
CONTRAST_GRID = 12
BLOCK = 8
GRID = 3
THRESHOLDS = np.geomspace(1e-3, 1, 16, dtype=np.float32)  # the lowest is the noise of rounding to 8 bits


def intensity(pixels: Bytes) -> Floats:
    """Return the luma of uint8 RGB `pixels`, in 0..1."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)


def local_contrast(gray: Floats) -> Floats:
    """Return (12, 12): the mean, in each cell of a (SIDE, SIDE) image, of its 8×8 blocks' standard deviations."""
    blocks = SIDE // BLOCK
    variance = _shrunk(gray * gray, blocks) - _shrunk(gray, blocks) ** 2
    return _shrunk(np.sqrt(variance.clip(0)), CONTRAST_GRID)


def sharpness(gray: Floats) -> Floats:
    """Return (9, 16): the share of each cell's Fourier coefficients that exceed each of `THRESHOLDS`.

    The transform is orthonormal, so a threshold is an amplitude in the units of `gray`, (SIDE, SIDE) in 0..1.
    """
    side = SIDE // GRID
    cells = gray.reshape(GRID, side, GRID, side).swapaxes(1, 2).reshape(-1, side, side)
    spectra = np.sort(np.abs(np.fft.fft2(cells, norm="ortho")).reshape(len(cells), -1))
    below = np.array([np.searchsorted(spectrum, THRESHOLDS, side="right") for spectrum in spectra], np.float32)
    return 1 - below / side**2


def _shrunk(image: Floats, side: int) -> Floats:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
