import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from rehue_shared.color import ciede2000, delta_e, from_lab, luma, to_bytes, to_floats, to_lab, to_linear, to_srgb

COLORS = np.random.default_rng(0).random((2, 2000, 3), np.float32)


def test_half_of_white_light_is_encoded_as_188():
    assert to_bytes(to_srgb(np.array([0, 0.5, 1]))).tolist() == [0, 188, 255]


def test_every_byte_survives_linear_light():
    levels = np.arange(256, dtype=np.uint8)
    assert np.array_equal(to_bytes(to_srgb(to_linear(to_floats(levels)))), levels)


def test_colors_outside_the_gamut_survive_lab():
    wide = COLORS[0] * 1.4 - 0.2
    assert from_lab(to_lab(wide)) == pytest.approx(wide, abs=1e-4)


def test_gray_keeps_its_luma_and_has_no_chroma():
    grays = np.repeat(np.linspace(0, 1, 9)[:, None], 3, axis=1)
    assert luma(grays) == pytest.approx(grays[:, 0])
    assert to_lab(grays)[:, 1:] == pytest.approx(0, abs=1e-3)
    assert to_lab(grays)[[0, -1], 0] == pytest.approx([0, 100], abs=1e-3)


def test_lab_agrees_with_scikit_image():
    assert to_lab(COLORS[0]) == pytest.approx(rgb2lab(COLORS[0]), abs=0.05)


def test_ciede2000_agrees_with_scikit_image():
    first, second = to_lab(COLORS)
    assert ciede2000(first, second) == pytest.approx(deltaE_ciede2000(first, second), abs=1e-2)


def test_equal_colors_do_not_differ():
    colors = np.array([[0, 0, 0], [1, 1, 1], [0.2, 0.4, 0.9]])
    assert not delta_e(colors, colors).any()


@pytest.mark.parametrize("convert", [to_linear, to_srgb, luma, to_lab, from_lab])
def test_float32_stays_float32(convert):
    assert convert(COLORS[0]).dtype == np.float32
