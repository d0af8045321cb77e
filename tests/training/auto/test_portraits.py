import cv2
import numpy as np

from support.faults import small
from training.auto.portraits import darken_skin, restage

TEAL, SKIN = (100, 130, 150), (220, 170, 145)
PORTRAIT = cv2.ellipse(np.full((120, 100, 3), TEAL, np.uint8), (50, 80), (35, 55), 0, 0, 360, SKIN, -1)


def share(pixels, color):
    return (np.abs(pixels - np.array(color)).max(axis=2) <= 2).mean()


def test_skin_is_darkened_and_the_backdrop_is_not():
    darker = darken_skin(PORTRAIT, np.random.default_rng(0))
    assert (darker[80, 50] < 0.9 * np.array(SKIN)).all()
    assert tuple(darker[5, 5]) == TEAL


def test_a_restaged_sitter_keeps_their_skin_and_loses_the_backdrop():
    rng = np.random.default_rng(0)
    for _ in range(10):
        restaged = restage(PORTRAIT, small("coffee"), rng)
        assert share(restaged, SKIN) > 0.2 * share(PORTRAIT, SKIN)
        assert share(restaged, TEAL) < 0.01
