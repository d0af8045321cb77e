import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.corrections.enhancing import correction_for
from rehue_shared.adjustment.paper import PaperAdjustment, tone

factors = st.integers(250, 4000).map(lambda code: code / 1000)
adjustments = st.builds(
    PaperAdjustment,
    brightness=factors,
    contrast=factors,
    saturation=factors,
    pivot=st.integers(10, 990).map(lambda code: code / 1000),
)


def painted(adjustment, colors):
    painter = correction_for(adjustment).painter(1, 1)
    return painter.paint(painter.curves(np.array([colors], np.float32)), 0)[0]


def test_brightness_multiplies_the_odds():
    assert tone(np.array([0.2, 0.5]), 2, 1, 0.3) == pytest.approx([1 / 3, 2 / 3])


def test_contrast_is_the_slope_at_the_pivot():
    assert tone(np.array([0.299, 0.3, 0.301]), 1, 1.5, 0.3) == pytest.approx([0.2985, 0.3, 0.3015], abs=1e-5)


def test_saturation_scales_the_distance_from_gray():
    assert painted(PaperAdjustment(saturation=0.5), [[1, 0, 0]])[0] == pytest.approx([0.6495, 0.1495, 0.1495])


@given(adjustments)
def test_black_white_gray_and_order_are_kept_even_beyond_the_gamut(adjustment):
    ramp = np.arange(-70, 116) / 100
    result = painted(adjustment, np.repeat(ramp[:, None], 3, axis=1))
    assert np.ptp(result, axis=1).max() < 1e-5
    assert result[[70, 170], 0] == pytest.approx([0, 1], abs=1e-5)
    assert (np.diff(result[:, 0]) > -1e-5).all()


@given(adjustments)
def test_bytes_keep_an_adjustment(adjustment):
    assert PaperAdjustment.from_bytes(adjustment.to_bytes()) == adjustment
