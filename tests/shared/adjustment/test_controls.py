import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_shared.adjustment.controls import COLOR_CONTROLS, HIGHEST, LOWEST, STRIDES, Chain, Controls, adjust, bounded
from rehue_shared.color import CAMERA_TO_SRGB, angle_between, to_linear, to_srgb

GRAYS = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, axis=1)
COLORS = np.random.default_rng(0).random((500, 3), np.float32)
any_settings = st.tuples(*map(st.floats, LOWEST, HIGHEST)).map(lambda values: np.array(values, np.float32))


def moved(colors, **controls):
    return adjust(np.array(colors, np.float32, ndmin=2), np.array(Controls(**controls), np.float32))


def test_controls_at_rest_change_nothing():
    assert moved(COLORS) == pytest.approx(COLORS, abs=1e-5)


def test_a_stop_doubles_the_light():
    assert to_linear(moved([0.2, 0.3, 0.4], exposure=1))[0] == pytest.approx(2 * to_linear(np.r_[0.2, 0.3, 0.4]), 2e-3)


def test_levels_stretch_what_lies_between_the_points():
    assert moved([0.4, 0.6, 0.8], black_point=0.2)[0] == pytest.approx([0.25, 0.5, 0.75], abs=5e-3)
    assert moved([0.2, 0.4, 0.6], white_point=0.2)[0] == pytest.approx([0.25, 0.5, 0.75], abs=5e-3)
    assert moved([0, 0.5, 1], black_point=-0.1, white_point=-0.1)[0] == pytest.approx([0.1, 0.5, 0.9], abs=1e-5)


def test_each_channel_has_its_own_black_point():
    faded = np.array([0.25, 0.15, 0.1]) + np.array([0.75, 0.85, 0.9]) * GRAYS[60:]
    assert moved(faded, black_point=0.15, black_red=0.1, black_blue=-0.05) == pytest.approx(GRAYS[60:], abs=0.01)


def test_white_balance_brings_back_a_blue_that_lamplight_clipped():
    lamp = np.exp2([1.6, 0, -1.6])
    grays = np.linspace(0.02, 0.15, 5)[:, None] * lamp @ CAMERA_TO_SRGB.T
    assert (grays[:, 2] < 0.1 * grays[:, 1]).all()
    assert angle_between(moved(to_srgb(grays.clip(0)), temperature=-3.2), np.ones(3)).max() < 2
    assert moved([0.7, 0.42, 0], temperature=-3.2)[0, 2] > 0.3


def test_a_mild_white_balance_needs_no_first_matrix():
    assert np.array_equal(Chain(np.array(Controls(temperature=0.4, tint=0.1), np.float32)).first_matrix, np.eye(3))


def test_highlights_roll_off_instead_of_clipping():
    bright = moved(GRAYS, exposure=1.5)[:, 0]
    assert (np.diff(bright) > 0).all()
    assert bright[170] < 250 / 255  # plain exposure would put it past white


@pytest.mark.parametrize("control", ["shadows", "backlight"])
def test_a_subject_is_lifted_and_the_sky_left(control):
    subject, sky = moved([[0.15] * 3, [0.85] * 3], **{control: 2})[:, 0]
    assert subject > 0.2
    assert sky == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize("skin", [(0.87, 0.67, 0.56), (0.65, 0.45, 0.33), (0.36, 0.23, 0.17)])
@pytest.mark.parametrize("control", ["exposure", "midtones", "shadows", "saturation", "backlight"])
def test_skin_keeps_its_hue(skin, control):
    before, after = (360 * colorsys.rgb_to_hsv(*color)[0] for color in (skin, moved(skin, **{control: 0.35})[0]))
    assert after == pytest.approx(before, abs=3)


@given(any_settings)
def test_any_settings_keep_gray_tones_gray_and_in_order(settings):
    grays = Chain(settings * ~COLOR_CONTROLS)(GRAYS.T).T
    assert np.ptp(grays, axis=1).max() < 1e-4
    assert np.diff(grays[:, 0]).min() > -1e-4
    assert -1e-4 < grays.min() <= grays.max() < 1 + 1e-4


@given(any_settings)
def test_white_stays_white_unless_a_white_point_dims_it(settings):
    settings = np.array(Controls(*settings)._replace(white_point=0, white_red=0, white_blue=0), np.float32)
    assert adjust(GRAYS[-1:], settings) == pytest.approx(1, abs=2e-3)


def test_any_white_balance_has_positive_gains():
    temperatures, tints = np.meshgrid(*np.linspace(LOWEST, HIGHEST + STRIDES / 50, 41).T[8:10])
    settings = np.stack(np.broadcast_arrays(*Controls(temperature=temperatures, tint=tints)), axis=-1, dtype=np.float32)
    assert (np.diff(Chain(settings).develop(GRAYS[:40:8].T)) > 0).all()


def test_many_settings_at_once_equal_each_alone():
    settings = bounded(np.random.default_rng(0).normal(0, STRIDES, (4, len(STRIDES))))
    assert adjust(COLORS, settings) == pytest.approx(np.array([adjust(COLORS, each) for each in settings]), abs=1e-5)
