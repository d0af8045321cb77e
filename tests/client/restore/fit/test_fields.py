import numpy as np
import pytest
from pydantic import ValidationError

from rehue.corrections.grid import Grid, evaluate, nearest_controls, spline_basis
from rehue.restore.fit.fields import Smoothness, fit_fields
from rehue_shared.geometry import centers

FREE = Smoothness(spans=3, slope=0, bend=1e-3, size=1e-6)


def test_the_basis_by_hand():
    assert spline_basis(1, 4)[0] * 48 == pytest.approx([1, 23, 23, 1])


def test_gain_and_veil_are_told_apart_and_bridge_a_hole():
    colors = np.random.default_rng(0).random((30, 40, 3), np.float32)
    x, y = np.split(centers(40, 30), 2, axis=2)
    weight = np.ones((30, 40))
    residual = 0.5 * x * colors + 0.2 * y**2
    residual[10:18, 10:18], weight[10:18, 10:18] = 9, 0
    gain, veil = fit_fields([(colors, FREE), (np.ones_like(colors), FREE)], residual, weight)
    assert gain.values == pytest.approx(0.5 * x, abs=0.003)
    assert veil.values == pytest.approx(0.2 * y**2, abs=0.003)


def test_a_grid_gives_its_field_back_at_any_size():
    controls = np.random.default_rng(0).random((5, 6, 3))
    grid = Grid.of(nearest_controls(evaluate(controls, 40, 30), (15, 12)))
    assert grid.field(90, 70) == pytest.approx(evaluate(controls, 90, 70), abs=0.02)


@pytest.mark.parametrize("change", [{"rows": 5}, {"base64": "é"}, {"base64": "A"}, {"high": 1e9}, {"channels": 2}])
def test_a_damaged_grid_is_refused(change):
    with pytest.raises(ValidationError):
        Grid(**Grid.of(np.ones((4, 4, 1))).model_dump() | change)
