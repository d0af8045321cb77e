import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue.corrections.response import Response, terms_of
from rehue.restore.fit.response import fit_response

KNOWN = Response(
    curves=((0.2, 0.6), (0.4, 0.8), (0.3, 0.7)),
    matrix=((1.2, -0.1, 0, 0.02), (-0.1, 1.1, -0.1, 0), (0, -0.2, 1.4, -0.05)),
)
COLORS = np.random.default_rng(0).random((20, 30, 3), np.float32)


def test_mid_gray_by_hand():
    # At one half, a Bézier is (3·first + 3·second + 1) / 8: here 0.425, 0.575 and 0.5.
    assert KNOWN.prepare(30)(np.full((1, 1, 3), 0.5, np.float32))[0, 0] == pytest.approx([0.4725, 0.54, 0.535])


def test_terms_and_pixels_give_the_same_colors():
    assert KNOWN.apply_to_terms(terms_of(COLORS)) == pytest.approx(KNOWN.prepare(30)(COLORS), abs=1e-5)


def test_a_known_response_is_recovered():
    fitted = fit_response(terms_of(COLORS), KNOWN.prepare(30)(COLORS), np.ones((20, 30)), regularization=1e-6)
    assert fitted.prepare(30)(COLORS) == pytest.approx(KNOWN.prepare(30)(COLORS), abs=0.003)


def test_a_color_that_the_object_lacks_keeps_its_hue():
    grays = COLORS[..., :1] + 0.01 * COLORS
    fitted = fit_response(terms_of(grays), 0.8 * grays[..., [0, 0, 0]], np.ones((20, 30)), regularization=2e-3)
    assert fitted.prepare(30)(np.float32([[[0.1, 0.8, 0.2]]]))[0, 0] == pytest.approx([0.08, 0.64, 0.16], abs=0.08)


@given(st.floats(0, 1), st.floats(0, 1))
def test_no_curve_falls(first, second):
    response = Response(curves=((first, second),) * 3, matrix=np.eye(3, 4).tolist())
    ramp = np.linspace(0, 1, 100, dtype=np.float32).repeat(3).reshape(1, -1, 3)
    assert np.diff(response.prepare(100)(ramp), axis=1).min() > -1e-6
