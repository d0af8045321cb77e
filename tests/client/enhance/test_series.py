from itertools import combinations

import cv2
import numpy as np
import pytest

import rehue
from rehue.enhance.job import adjusted, check_options, enhance_photo, follow, measure_photo, plan_series
from rehue.enhance.scenes import View
from rehue.enhance.series import even_out
from rehue_shared.adjustment.controls import Controls
from rehue_shared.images import open_image
from support.faults import distance, exposed, small
from support.pictures import picture

LIGHTS = [1, [0.6, 0.5, 0.35], [0.19, 0.25, 0.33]]


@pytest.fixture
def series(ask):
    def run(photos, **options):
        checked = check_options(series=True, **options)
        return plan_series([measure_photo(open_image(photo), checked, ask=ask) for photo in photos])

    return run


def rendered(planned, photos):
    return [rehue.apply(each.recipe, photo).image for each, photo in zip(planned, photos, strict=True)]


@pytest.mark.parametrize("name", ["astronaut", "coffee", "cat", "rocket"])
@pytest.mark.parametrize("lights", [LIGHTS, [1, 0.5, [1.2, 1, 0.7]]], ids=["both", "each"])
def test_copies_a_stop_and_a_cast_apart_end_alike(series, name, lights):
    photos = [exposed(small(name), light) for light in lights]
    assert max(distance(*pair) for pair in combinations(rendered(series(photos), photos), 2)) < 2


@pytest.mark.parametrize("name", ["astronaut", "coffee", "motorcycle"])
def test_a_clipped_copy_follows_where_it_holds_detail_and_stays_neutral_where_it_is_blown(name):
    leader = small(name)
    frame = exposed(leader, [1.7, 2, 2.3])
    recipe = rehue.Recipe(edit="enhance", method="auto", correction={"kind": "controls"})
    followed = rehue.apply(follow(open_image(leader), recipe, open_image(frame)), frame).image
    assert distance(leader, np.where(frame.max(axis=2, keepdims=True) < 255, followed, leader)) < 2
    assert np.ptp(followed[frame.min(axis=2) == 255], axis=1).max() <= 1


def test_a_frame_whose_fault_was_overlooked_does_not_set_the_look():
    views = [View.of(exposed(small("coffee"), light)) for light in (0.25, 0.7, 0.5)]
    own = np.array([Controls(), Controls(exposure=0.5), Controls(exposure=1)], np.float32)
    overlooked, *_ = even_out(views, own, (), first_leads=False)
    assert Controls(*overlooked.settings).exposure == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("name", ["astronaut", "coffee"])
def test_one_product_in_another_color_is_not_repainted_but_under_a_lamp_it_is_mended(series, name):
    red, blue = (np.pad(small(name)[..., ::order], [(9,), (9,), (0,)], constant_values=235) for order in (1, -1))
    places = [each.message.split(". ")[-1] for each in series([red, blue, exposed(red, [1, 0.5, 0.12])])]
    assert places == ["Series 1, of 2 frames.", "No other frame is like it.", "Series 1, of 2 frames."]


def test_frames_of_another_scene_form_their_own_series(series):
    photos = [exposed(small(name), light) for light in LIGHTS[:2] for name in ("astronaut", "coffee")]
    planned = series([*photos, small("cat"), np.zeros((1, 1, 3), np.uint8)])
    places = [each.message.split(". ")[-1] for each in planned]
    assert places == ["Series 1, of 2 frames.", "Series 2, of 2 frames."] * 2 + ["No other frame is like it."] * 2
    assert [each.recipe for each in planned[:4:2]] == [each.recipe for each in series(photos[::2])]


def test_frames_that_only_overlap_agree_where_they_do(series):
    scene = picture("motorcycle")
    turned = cv2.warpAffine(scene, cv2.getRotationMatrix2D((370, 250), 8, 1.2), scene.shape[1::-1])
    photos = [scene[:, :500].copy(), exposed(turned[:, 200:], LIGHTS[2])]
    first, second = series(photos)
    assert distance(*rendered([first, second], [scene, exposed(scene, LIGHTS[2])])) < 2


def test_a_fixed_control_holds_in_every_frame(series):
    photos = [exposed(small("coffee"), light) for light in LIGHTS]
    assert {each.recipe.correction.exposure for each in series(photos, set={"exposure": 0.3})} == {0.3}


def test_a_frame_follows_a_recipe_that_a_person_tuned(ask):
    leader, frame = small("coffee"), exposed(small("coffee"), LIGHTS[1])
    recipe = enhance_photo(open_image(leader), check_options(), ask=ask)[0].recipe
    recipe = adjusted(recipe, {"contrast": 0.4, "temperature": -0.3})
    followed = follow(open_image(leader), recipe, open_image(frame))
    assert distance(rehue.apply(recipe, leader).image, rehue.apply(followed, frame).image) < 2
    assert follow(open_image(leader), recipe, open_image(small("cat"))) is None


def test_no_frames_make_no_series(series):
    assert series([]) == []
