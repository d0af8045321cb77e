import numpy as np
import pytest

from rehue_shared.signature.texture import SIDE, THRESHOLDS, local_contrast, sharpness, tone_shares


def checkers(low, high):
    return np.where(np.indices((SIDE, SIDE)).sum(axis=0) % 2, high, low).astype(np.float32)


def test_contrast_is_the_mean_deviation_of_a_cells_blocks():
    gray = np.zeros((SIDE, SIDE), np.float32)
    gray[16:24, 32:40] = checkers(0.2, 0.6)[:8, :8]  # one of the four blocks of cell (1, 2)
    expected = np.zeros((12, 12))
    expected[1, 2] = 0.2 / 4
    assert local_contrast(gray) == pytest.approx(expected, abs=1e-3)


def test_an_edge_between_blocks_is_no_local_contrast():
    gray = np.zeros((SIDE, SIDE), np.float32)
    gray[:, 8:] = 1
    assert not local_contrast(gray).any()


def test_an_impulse_passes_every_threshold_below_its_flat_spectrum():
    gray = np.zeros((SIDE, SIDE), np.float32)
    gray[5, 70] = 1  # in the second cell, whose coefficients are then all 1/64
    expected = np.zeros((9, 16))
    expected[1] = THRESHOLDS < 1 / 64
    assert sharpness(gray) == pytest.approx(expected)


def test_tone_shares_point_at_the_textured_tones():
    noise = np.random.default_rng(0).uniform(0, 0.2, (SIDE, SIDE))
    dark_texture = np.where(np.arange(SIDE) % 64 < 32, noise, 0.9).astype(np.float32)
    assert tone_shares(dark_texture).sum(axis=1) == pytest.approx(1)
    assert tone_shares(dark_texture)[:, :5].sum(axis=1).min() > 0.95
    assert tone_shares(1 - dark_texture)[:, 4:].sum(axis=1).min() > 0.95
