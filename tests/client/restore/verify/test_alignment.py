import cv2
import numpy as np
import pytest

from rehue.restore.verify.alignment import align
from rehue_shared.geometry import SQUARE, project
from rehue_shared.images import Preview
from support.pictures import picture
from support.scenes import CORNERS, gray, homography_to, lay, lit, match_for


def aligned(photo, reference, corners=CORNERS):
    return align(Preview(photo), match_for(reference).swatch, homography_to(corners))


def with_banner(name):
    cover = cv2.resize(picture(name), (400, 400))
    cover[:80] = cv2.resize(picture("motorcycle"), (400, 80), interpolation=cv2.INTER_AREA)
    return cover


@pytest.mark.parametrize("name", ["astronaut", "coffee", "cat"])
def test_a_rough_placement_is_refined(name):
    rough = CORNERS + np.random.default_rng(1).uniform(-0.03, 0.03, (4, 2))
    alignment = aligned(lit(lay(picture(name))), picture(name), rough)
    assert project(alignment.homography, SQUARE) == pytest.approx(CORNERS, abs=0.004)
    assert alignment.agreement > 0.85


def test_a_sticker_glare_and_missing_color_leave_the_match_standing():
    photo = gray(lit(lay(picture("astronaut"))))
    cv2.circle(photo, (180, 120), 35, (60, 60, 60), -1)
    cv2.circle(photo, (300, 230), 50, (255, 255, 255), -1)
    assert aligned(photo, picture("astronaut")).agreement > 0.6


def test_a_shared_banner_is_not_enough():
    assert aligned(lit(lay(with_banner("coffee"))), with_banner("astronaut")).agreement < 0.35


def test_the_closer_edition_agrees_more():
    photo = lit(lay(with_banner("astronaut")))
    assert aligned(photo, with_banner("astronaut")).agreement > aligned(photo, picture("astronaut")).agreement + 0.1


def test_what_lies_outside_the_photo_is_not_held_against_it():
    corners = CORNERS + np.array([0.4, 0])
    alignment = aligned(lit(lay(picture("astronaut"), corners)), picture("astronaut"), corners)
    assert alignment.agreement > 0.85


@pytest.mark.parametrize("corners", [CORNERS[::-1], CORNERS[[0, 2, 1, 3]], CORNERS + 2])
def test_a_mirrored_folded_or_absent_object_has_no_agreement(corners):
    assert aligned(lay(picture("cat")), picture("cat"), corners).agreement == 0
