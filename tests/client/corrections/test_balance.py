import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.corrections.balance import Balance

RAMP = np.linspace(0, 1, 256, dtype=np.float32)[:, None].repeat(3, axis=1)
GAINS = st.floats(0.5, 2)


@given(st.tuples(GAINS, GAINS, GAINS), st.floats(3, 8), st.floats(0.7, 1.4), GAINS)
def test_every_curve_rises_from_black_to_white(gains, shoulder, gamma, exposure):
    balanced = Balance(gains=gains, shoulder=shoulder, gamma=gamma, exposure=exposure).apply(RAMP)
    assert np.diff(balanced, axis=0).min() > 0
    assert balanced[[0, -1], 0] == pytest.approx([0, 1], abs=1e-3)
    assert balanced[5] == pytest.approx(exposure * (RAMP[5] * gains) ** gamma, rel=0.01)


def test_the_shoulder_is_straight_where_nothing_would_clip():
    assert Balance(gains=(1, 1, 1), exposure=2, white=0.5).apply(RAMP[:128]) == pytest.approx(2 * RAMP[:128])


def test_a_color_outside_srgb_stays_outside():
    wide = Balance(gains=(1.2, 1, 0.9), gamma=1.1).apply(np.float32([1.1, -0.1, 0.5]))
    assert wide[0] > 1
    assert wide[1] < 0
