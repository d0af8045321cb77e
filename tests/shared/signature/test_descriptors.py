import numpy as np
import pytest

from rehue_shared.signature import descriptors


def stripes(width):
    """Upright stripes, black and red."""
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[:, np.arange(64) // width % 2 == 1, 0] = 255
    return pixels


def test_auto_enhance_saturates_one_percent_at_each_end():
    ramp = np.linspace(50, 150, 30_000).astype(np.uint8).reshape(100, 100, 3)
    enhanced = descriptors.auto_enhance(ramp)
    assert 0.009 < (enhanced == 0).mean() < 0.021
    assert 0.009 < (enhanced == 255).mean() < 0.021


def test_auto_enhance_leaves_a_blank_picture():
    assert (descriptors.auto_enhance(np.full((8, 8, 3), 90, np.uint8)) == 90).all()


def test_opponent_histogram_of_black_and_red():
    counts = descriptors.opponent_histogram(stripes(1))
    assert {int(bin_): counts[bin_] for bin_ in counts.nonzero()[0]} == {0b10_10_00: 2048, 0b11_11_01: 2048}


def test_autocorrelogram_tells_stripes_from_patches():
    fine, coarse = (descriptors.autocorrelogram(stripes(width)).reshape(4, 64) for width in (1, 32))
    assert fine[:, 0] == pytest.approx(0.5)  # at odd distances: always alike below, never to the right
    assert coarse[:, 0] == pytest.approx(1 - np.array([1, 3, 5, 7]) / 64)


def test_phog_finds_the_direction_of_edges():
    assert descriptors.phog(stripes(16))[:8].nonzero()[0].tolist() == [0]
    assert descriptors.phog(stripes(16).swapaxes(0, 1).copy())[:8].nonzero()[0].tolist() == [4]


def test_jpeg_histogram_of_upright_stripes_has_only_horizontal_frequencies():
    kept = descriptors.jpeg_histogram(stripes(4)).reshape(3, 8, 8)
    assert kept[0, 0, 1] == 1
    assert not kept[:, 1:].any()
