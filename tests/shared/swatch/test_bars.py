import cv2
import numpy as np
import pytest

from rehue_shared.swatch.bars import object_box
from support.pictures import picture


@pytest.mark.parametrize(
    ("left", "top", "right", "bottom"), [(0, 0, 0, 0), (70, 0, 70, 0), (0, 9, 0, 40), (5, 6, 7, 8)]
)
def test_white_bars_are_cut_off(left, top, right, bottom):
    padded = np.pad(picture("cat"), ((top, bottom), (left, right), (0, 0)), constant_values=253)
    assert object_box(padded) == (left, top, left + 451, top + 300)


def test_a_white_cover_keeps_its_margins():
    cover = np.full((400, 300, 3), 255, np.uint8)
    cv2.circle(cover, (150, 220), 80, (200, 30, 30), -1)
    cv2.putText(cover, "I, II", (110, 70), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    assert object_box(cover) == (0, 0, 300, 400)


def test_a_pale_cover_between_equal_bars_is_found():
    padded = np.full((400, 400, 3), 255, np.uint8)
    padded[:30, 60:340] = padded[-30:, 60:340] = 40
    assert object_box(padded) == (60, 0, 340, 400)
