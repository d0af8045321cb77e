import numpy as np
import pytest

from rehue_server.enhance.auto.fill_light import fill_light
from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.color import luma, to_bytes, to_floats
from rehue_shared.images import open_image
from rehue_shared.signature.core import CORE_SIDE, LADDER, PALETTE, measure_core
from support.pictures import picture

AT_REST = np.array(Controls(), np.float32)


def core(colors):
    return to_floats(measure_core(open_image(to_bytes(colors)).preview(CORE_SIDE)).colors)


def lifted(colors):
    return adjust(colors, fill_light(colors, AT_REST, intended=0))


def dim(*, veil=0):
    """A dark photo with a lamp in it, so that stretching its levels would do nothing."""
    colors = veil + 0.2 * to_floats(picture("astronaut"))
    colors[200:230, 200:230] = 1
    return colors


def saturation(colors):
    return np.ptp(colors[PALETTE], axis=1).sum() / colors[PALETTE].max(axis=1).sum()


def test_a_dim_subject_in_a_mostly_black_frame_is_lifted():
    colors = core(np.pad(dim(), ((200, 200), (400, 400), (0, 0))))
    assert luma(lifted(colors)[PALETTE]).mean() > 1.5 * luma(colors[PALETTE]).mean()


def test_a_lift_leaves_no_milky_black_and_keeps_the_colors_as_strong_as_they_were():
    colors = core(dim(veil=0.05))
    result = lifted(colors)
    assert luma(result[PALETTE]).mean() > 1.3 * luma(colors[PALETTE]).mean()
    assert luma(result[LADDER][1]) <= luma(colors[LADDER][1])
    assert saturation(result) == pytest.approx(saturation(colors), rel=0.15)


def test_a_lifted_photo_needs_no_second_lift():
    assert not fill_light(lifted(core(dim())).clip(0, 1), AT_REST, intended=0).any()


def test_a_deep_color_is_not_murky():
    deep_blue = to_floats(picture("astronaut")).mean(axis=2, keepdims=True) * [0.05, 0.05, 1]
    assert not fill_light(core(deep_blue), AT_REST, intended=0).any()


def test_a_steep_lift_takes_color_away_lest_noise_show():
    colors = core(0.08 * to_floats(picture("coffee")))
    brighter = np.array(Controls(exposure=1), np.float32)
    assert saturation(adjust(colors, fill_light(colors, brighter, intended=0))) < 0.7 * saturation(colors)
