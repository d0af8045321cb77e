import cv2
import numpy as np
import pytest

from rehue_shared.color import luma
from support.pictures import picture
from support.scenes import distance, gray, restored, scene_match

GOOD = cv2.resize(picture("motorcycle"), (480, 320), interpolation=cv2.INTER_AREA)
NEXT = np.roll(GOOD, 96, axis=1)
EVERYWHERE = np.s_[:]


def exposed(pixels, gains, gamma=1.0):
    return np.uint8(np.clip((pixels / 255) ** gamma * gains, 0, 1) * 255 + 0.5)


@pytest.mark.parametrize(("gains", "gamma"), [((0.8, 0.65, 0.45), 1), ((0.55, 0.65, 0.8), 1.15), ((1, 1, 1), 0.85)])
def test_a_frame_gets_the_good_ones_color(gains, gamma):
    assert distance(restored(exposed(NEXT, gains, gamma), scene_match(GOOD, 0.2)).pixels, NEXT, EVERYWHERE) < 1.5


def test_a_shoot_follows_a_good_frame_that_is_dark_and_warm_on_purpose():
    mood = (0.75, 0.62, 0.5)
    result = restored(exposed(NEXT, 0.9), scene_match(exposed(GOOD, mood), 0.2)).pixels
    assert distance(result, exposed(NEXT, mood), EVERYWHERE) < 1.5


def test_wrong_matches_do_not_count():
    match = scene_match(GOOD, 0.2)
    match.colors[::5] = (250, 20, 20)
    assert distance(restored(exposed(NEXT, (0.8, 0.65, 0.45)), match).pixels, NEXT, EVERYWHERE) < 2.5


def test_a_reference_in_hard_sun_does_not_wash_the_photo_out():
    shadows = np.random.default_rng(0).random((6, 9)) < 0.3
    sun = cv2.resize(np.where(shadows, 0.6, 1.7), GOOD.shape[1::-1], interpolation=cv2.INTER_NEAREST)[..., None]
    result = restored(NEXT, scene_match(exposed(GOOD, sun), 0.2)).pixels
    assert luma(result).mean() < 1.3 * luma(NEXT).mean()
    assert luma(result).std() > 0.95 * luma(NEXT).std()


def test_a_color_that_was_never_sampled_keeps_its_hue():
    photo = exposed(NEXT, 0.6)
    photo[:, :60] = sky = (60, 95, 150)
    hues = cv2.cvtColor(np.uint8([[sky, restored(photo, scene_match(GOOD, 0.2)).pixels[0, 0]]]), cv2.COLOR_RGB2HSV)
    assert abs(int(hues[0, 0, 0]) - int(hues[0, 1, 0])) <= 2


def test_a_gray_reference_gives_a_scene_its_brightness_alone():
    result = restored(exposed(NEXT, 0.6), scene_match(gray(GOOD), 0.2)).pixels
    assert distance(result, NEXT, EVERYWHERE) < 3
