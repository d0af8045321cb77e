import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from rehue.corrections.light import LightCorrection, ObjectLight
from rehue.rendering import render_pixels
from support.pictures import picture
from support.scenes import CORNERS, lay, lit, match_for, restored


@pytest.fixture(scope="module")
def correction():
    return restored(lit(lay(picture("cat"))), match_for(picture("cat"))).fit.correction


def test_json_gives_the_same_correction(correction):
    assert LightCorrection.model_validate_json(correction.model_dump_json()) == correction
    assert len(correction.model_dump_json()) < 3000


@given(st.integers(1, 1300), st.integers(1, 60), st.integers(1, 20))
def test_strips_of_any_height_paint_alike(correction, width, height, rows):
    colors = np.random.default_rng(0).uniform(0, 1, (height, width, 3)).astype(np.float32)
    paint = correction.painter(width, height).paint
    strips = [paint(colors[top : top + rows].copy(), top) for top in range(0, height, rows)]
    np.testing.assert_allclose(np.vstack(strips), paint(colors, 0), atol=1e-4)


def test_the_result_does_not_depend_on_resolution(correction):
    small, large = (render_pixels(np.full((3 * n, 4 * n, 3), 90, np.uint8), correction) for n in (100, 500))
    difference = cv2.absdiff(small, cv2.resize(large, (400, 300), interpolation=cv2.INTER_AREA))
    assert difference.mean() < 0.5


@pytest.mark.parametrize("corners", [CORNERS[::-1], CORNERS[[0, 2, 1, 3]], np.zeros((4, 2)), CORNERS * (1, 0)])
def test_corners_that_enclose_no_object_are_refused(correction, corners):
    with pytest.raises(ValidationError, match="clockwise"):
        ObjectLight(**correction.objects[0].model_dump() | {"corners": corners.tolist()})
