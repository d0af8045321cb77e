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
TONES = 10  # equal bands of a cell's luma, between which its contrast is apportioned
THRESHOLDS = np.geomspace(1e-3, 1, 16, dtype=np.float32)  # the lowest is the noise of rounding to 8 bits


def intensity(pixels: Bytes) -> Floats:
    """Return the luma of uint8 RGB `pixels`, in 0..1."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)


def local_contrast(gray: Floats) -> Floats:
    """Return (12, 12): the mean, in each cell of a (SIDE, SIDE) image, of its 8×8 blocks' standard deviations."""
    blocks = SIDE // BLOCK
    variance = _shrunk(gray * gray, blocks) - _shrunk(gray, blocks) ** 2
    return _shrunk(np.sqrt(variance.clip(0)), CONTRAST_GRID)


def tone_shares(gray: Floats) -> Floats:
    """Return (9, 9): how each 3×3 cell's local contrast divides among the steps between its ten bands of luma.

    A tone curve that steepens one step raises the cell's contrast by that step's share.
    """
    centered = gray - _block_means(gray)
    # A block's standard deviation is the mean of its pixels, each weighted by its standard score.
    weights = _cells(centered / (np.sqrt(_block_means(centered**2)) + 1e-4)).reshape(GRID**2, -1)
    values = _cells(gray).reshape(GRID**2, -1)
    cell, order = np.arange(GRID**2)[:, None], np.argsort(values, kind="stable")
    # Summed by parts, that is each gap between two ranks of luma, times the weight of all pixels above it.
    parts = (-weights[cell, order].cumsum(axis=1)[:, :-1]).clip(0) * np.diff(values[cell, order])
    middles = (np.arange(1.5, TONES - 1) * values.shape[1] / TONES).astype(int)
    steps: Floats = np.add.reduceat(parts, [0, *middles], axis=1) + 1e-6
    steps /= steps.sum(axis=1, keepdims=True)
    return steps


def sharpness(gray: Floats) -> Floats:
    """Return (9, 16): the share of each cell's Fourier coefficients that exceed each of `THRESHOLDS`.

    The transform is orthonormal, so a threshold is an amplitude in the units of `gray`, (SIDE, SIDE) in 0..1.
    """
    spectra = np.sort(np.abs(np.fft.fft2(_cells(gray), norm="ortho")).reshape(GRID**2, -1))
    below = np.array([np.searchsorted(spectrum, THRESHOLDS, side="right") for spectrum in spectra], np.float32)
    return 1 - below / len(spectra[0])


def _cells(image: Floats) -> Floats:
    side = SIDE // GRID
    return image.reshape(GRID, side, GRID, side).swapaxes(1, 2).reshape(-1, side, side)


def _block_means(image: Floats) -> Floats:
    return _shrunk(image, SIDE // BLOCK).repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)


def _shrunk(image: Floats, side: int) -> Floats:
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
