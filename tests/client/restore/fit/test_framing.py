import cv2
import numpy as np
import pytest

from rehue.rendering import render_pixels
from support.pictures import picture
from support.scenes import CORNERS, TABLE, lay, match_for, restored, scene_match

CARD = np.pad(cv2.resize(picture("astronaut"), (276, 236)), ((12, 12), (12, 12), (0, 0)), constant_values=15)


def cropped(photo, *matches, **options):
    crops = restored(photo, *matches, each=True, **options).fit.crops
    return [render_pixels(photo, crop.correction, frame=crop.frame) for crop in crops]


def test_the_margin_widens_the_frame():
    corners = np.array([[0.2, 0.2], [0.7, 0.2], [0.7, 0.6], [0.2, 0.6]])
    photo, match = lay(picture("cat"), corners), match_for(picture("cat"), corners)
    assert restored(photo, match, rectify=True).fit.frame.corners[0] == (0.19, 0.192)
    assert restored(photo, match, rectify=True, margin=10).fit.frame.corners[2] == (0.75, 0.64)


@pytest.mark.parametrize("radius", [0, 14])
def test_a_tight_crop_shows_no_table_even_if_the_match_is_a_little_off(radius):
    core = np.zeros(CARD.shape[:2], np.uint8)
    core[radius : len(core) - radius, radius : core.shape[1] - radius] = 1
    inside = cv2.distanceTransform(1 - core, cv2.DIST_L2, 5) <= radius
    photo = lay(np.where(inside[..., None], CARD, np.uint8(TABLE)))
    (crop,) = cropped(photo, match_for(CARD, CORNERS - (-0.004, 0.003)))
    rim = np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1], crop[range(7), range(7)]])[:, 0]
    assert ((rim > 80) & (rim < 200)).mean() < 0.025  # only where white meets the card
    assert (crop[0, 0, 0] == 255) == (radius > 0)


def test_each_object_has_a_crop_with_its_own_correction_alone():
    left, right = CORNERS * (0.5, 1), CORNERS * (0.5, 1) + (0.5, 0)
    photo = lay(picture("coffee") // 2, right, on=lay(picture("astronaut"), left))
    matches = match_for(picture("astronaut"), left), match_for(picture("coffee"), right)
    assert [len(crop.correction.objects) for crop in restored(photo, *matches, each=True).fit.crops] == [1, 1]
    for crop, name in zip(cropped(photo, *matches), ("astronaut", "coffee"), strict=True):
        assert crop.mean(axis=(0, 1)) == pytest.approx(picture(name).mean(axis=(0, 1)), abs=4)


def test_a_scene_is_padded_whole():
    (crop,) = cropped(picture("coffee"), scene_match(picture("coffee")), pad=1)
    assert crop.shape == (600, 600, 3)
    assert np.abs(crop[100:500].astype(int) - picture("coffee")).mean() < 2
