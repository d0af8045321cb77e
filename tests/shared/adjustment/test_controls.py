import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.adjustment.controls import HIGHEST, LOWEST, STRIDES, Controls, adjust, adjust_with_slopes
from rehue_shared.color import to_linear

GRAYS = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, axis=1)
WIDE = np.random.default_rng(0).uniform(-0.7, 1.15, (500, 3)).astype(np.float32)
any_settings = st.tuples(*map(st.floats, LOWEST, HIGHEST)).map(lambda values: np.array(values, np.float32))


def moved(colors, **controls):
    return adjust(np.array(colors, np.float32, ndmin=2), np.array(Controls(**controls), np.float32))


def test_controls_at_rest_change_nothing_even_outside_the_gamut():
    assert moved(WIDE) == pytest.approx(WIDE, abs=1e-5)


def test_a_stop_doubles_the_light():
    assert to_linear(moved([0.2, 0.3, 0.4], exposure=1))[0] == pytest.approx(2 * to_linear(np.r_[0.2, 0.3, 0.4]), 1e-4)


def test_levels_stretch_what_lies_between_the_points():
    assert moved([0.3, 0.45, 0.6], black_point=0.2, white_point=0.3)[0] == pytest.approx([0.2, 0.5, 0.8], abs=1e-5)


def test_white_balance_counts_in_stops():
    red, green, blue = np.log2(to_linear(moved([0.5] * 3, temperature=0.6, tint=0.3)[0]))
    assert (red - blue, (red + blue) / 2 - green) == pytest.approx((0.6, 0.3), abs=1e-4)


def test_highlights_roll_off_instead_of_clipping():
    bright = moved(GRAYS, exposure=1.5)[:, 0]
    assert (np.diff(bright) > 0).all()
    assert bright[-1] == pytest.approx(1, abs=1e-5)
    assert bright[170] < 250 / 255  # plain exposure would put it far past white


def test_shadows_lift_a_subject_and_leave_the_sky():
    subject, sky = moved([[0.15] * 3, [0.85] * 3], shadows=1.5)[:, 0]
    assert subject > 0.3
    assert sky == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize("skin", [(0.87, 0.67, 0.56), (0.65, 0.45, 0.33), (0.36, 0.23, 0.17)])
@pytest.mark.parametrize("controls", [{"exposure": 0.3}, {"midtones": 0.4}, {"shadows": 0.7}, {"saturation": 0.5}])
def test_skin_keeps_its_hue(skin, controls):
    before, after = (360 * colorsys.rgb_to_hsv(*color)[0] for color in (skin, moved(skin, **controls)[0]))
    assert after == pytest.approx(before, abs=3)


def test_lifting_black_does_not_lift_its_color_noise_as_much():
    noise, color = np.array([[3, 1, 4], [45, 30, 20]]) / 255
    noise_gain, color_gain = np.ptp(moved([noise, color], exposure=4), axis=1) / np.ptp([noise, color], axis=1)
    assert moved(noise, exposure=4).mean() > 8 * noise.mean()
    assert noise_gain < 6
    assert color_gain > 3


def test_saturation_does_not_clip_a_bright_color():
    assert 0.95 < moved([0.95, 0.4, 0.2], saturation=1).max() < 0.99


@given(any_settings)
def test_any_settings_keep_gray_tones_gray_in_order_and_in_range(settings):
    settings[3:5] = 0
    grays = adjust(GRAYS, settings)
    assert np.ptp(grays, axis=1).max() < 1e-4
    assert np.diff(grays[:, 0]).min() > -1e-4
    assert -1e-4 < grays.min() <= grays.max() < 1 + 1e-4


@given(any_settings)
def test_any_settings_stay_finite_outside_the_gamut(settings):
    assert np.isfinite(adjust(WIDE, settings)).all()


def test_many_settings_at_once_equal_each_alone():
    settings = np.random.default_rng(0).normal(0, STRIDES, (4, 9)).astype(np.float32).clip(LOWEST, HIGHEST)
    assert adjust(WIDE, settings) == pytest.approx(np.array([adjust(WIDE, each) for each in settings]), abs=1e-6)


def test_slopes_predict_a_small_change():
    colors, settings, step = WIDE.clip(0.2, 0.6), STRIDES / 3, np.linspace(-0.03, 0.03, 9, dtype=np.float32)
    adjusted, slopes = adjust_with_slopes(colors, settings)
    assert adjusted + np.tensordot(step, slopes, 1) == pytest.approx(
        adjust(colors, settings + step * STRIDES), abs=1e-3
    )
