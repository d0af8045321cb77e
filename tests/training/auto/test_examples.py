import numpy as np
import pytest

from rehue_shared.color import to_floats
from support.faults import distance, small
from training.auto import faults
from training.auto.edits import random_edit
from training.auto.examples import GOOD, SPOILED, Maker

PHOTO = to_floats(small("astronaut"))


@pytest.mark.parametrize("kind", GOOD)
def test_a_good_picture_is_its_own_target(photos, kind):
    picture, target, found = Maker(photos).picture(kind, np.random.default_rng(0))
    assert np.array_equal(picture, target)
    assert not any(found)


@pytest.mark.parametrize("kind", SPOILED)
def test_a_spoiled_picture_differs_visibly_from_its_target(photos, kind):
    maker, rng = Maker(photos), np.random.default_rng(0)
    assert np.mean([distance(*maker.picture(kind, rng)[:2]) for _ in range(6)]) > 3


def test_a_shot_in_the_right_light_is_the_photo():
    assert np.abs(faults.shoot(PHOTO, np.random.default_rng(0)) - PHOTO).mean() < 0.005


def test_lamplight_clips_blue_and_mostly_leaves_a_blown_lamp_bright():
    lamp, rng = np.exp2([1.7, 0, -1.7], dtype=np.float32), np.random.default_rng(0)
    shots = np.array([faults.shoot(np.float32([[[0.4] * 3, [1] * 3]]), rng, light=lamp)[0] for _ in range(21)])
    gray, white = np.median(shots, axis=0)
    assert gray[2] < 0.05 < 0.4 < gray[0]
    assert white[:2].min() > 0.9


def test_an_edit_stays_in_range():
    rng = np.random.default_rng(0)
    edited = np.array([random_edit(rng)(PHOTO[::8, ::8].copy()) for _ in range(30)])
    assert 0 <= edited.min() < edited.max() <= 1


def test_examples_are_seeded(photos):
    first, again, other = (Maker(photos).examples("edit", 5, np.random.default_rng(seed)).cores for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
