import numpy as np
import pytest

from rehue_shared.adjustment.controls import STRIDES, Controls, adjust, bounded
from rehue_shared.adjustment.fitting import fit_settings

COLORS = np.random.default_rng(0).random((100, 3), np.float32)
REST = np.zeros(len(STRIDES))


@pytest.mark.parametrize("seed", range(10))
def test_the_colors_of_any_settings_are_found_again(seed):
    targets = adjust(COLORS, bounded(np.random.default_rng(seed).normal(0, STRIDES / 2)))
    assert np.abs(adjust(COLORS, fit_settings(COLORS, targets, REST)) - targets).mean() < 0.01


def test_only_free_controls_move():
    targets = adjust(COLORS, np.array(Controls(exposure=1, saturation=0.2), np.float32))
    found = Controls(*fit_settings(COLORS, targets, REST, ["exposure"]))
    assert found == pytest.approx(Controls(exposure=1), abs=0.05)
    assert not fit_settings(COLORS, targets, REST, []).any()
