import numpy as np
import pytest

from rehue_server.enhance.auto import Taste, choose_adjustments, learn_taste
from rehue_server.enhance.auto.model import default_model
from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.color import delta_e, to_bytes, to_floats
from rehue_shared.images import open_image
from rehue_shared.signature.core import CORE_SIDE, PALETTE, Core, measure_core
from support.pictures import picture

WARM_AND_MATTE = np.array(Controls(black_point=-0.15, white_point=-0.05, temperature=0.6), np.float32)


def changed(core, settings):
    return Core(to_bytes(adjust(to_floats(core.colors), settings)))


def distance(first, second):
    return delta_e(to_floats(first.colors[PALETTE]), to_floats(second.colors[PALETTE])).mean()


def enhanced(core, taste):
    return changed(core, choose_adjustments(core, taste, 1)[0].settings)


@pytest.fixture(scope="module")
def good():
    return [Core(colors) for colors in default_model().cores[::31]]


@pytest.fixture(scope="module")
def taste(good):
    learned = learn_taste([changed(core, WARM_AND_MATTE) for core in good], [], 0)
    return Taste.from_arrays(learned.to_arrays())


@pytest.fixture(scope="module")
def photo():
    return measure_core(open_image(picture("motorcycle")).preview(CORE_SIDE))


@pytest.mark.parametrize("exposure", [0, -2])
def test_a_photo_is_mended_and_given_the_look(taste, photo, exposure):
    shot, wanted = changed(photo, np.array(Controls(exposure=exposure), np.float32)), changed(photo, WARM_AND_MATTE)
    assert distance(enhanced(shot, taste), wanted) < 0.5 * distance(enhanced(shot, None), wanted)


def test_a_punchy_look_is_learned_at_its_full_contrast():
    punchy = np.array(Controls(shadows=-0.8, highlights=0.7, saturation=0.4), np.float32)
    sets = [[changed(Core(colors), punchy) for colors in default_model().cores[first::31]] for first in range(5)]
    looks = [learn_taste(favorites, [], 0).look for favorites in sets]
    assert np.mean(looks, axis=0) == pytest.approx(punchy, abs=0.2)


def test_a_look_of_saturation_alone_is_not_taken_for_contrast():
    richer = np.array(Controls(saturation=0.6), np.float32)
    sets = [[changed(Core(colors), richer) for colors in default_model().cores[first::31]] for first in range(3)]
    assert np.mean([learn_taste(favorites, [], 0).look for favorites in sets], axis=0) == pytest.approx(richer, abs=0.2)


def test_the_look_is_not_given_twice(taste, photo):
    once = enhanced(photo, taste)
    assert distance(enhanced(once, taste), once) < 0.5 * distance(once, photo)


def test_favorites_without_a_look_teach_next_to_none(good, photo):
    assert distance(enhanced(photo, learn_taste(good, [], 0)), photo) < 1.5


def test_low_quality_photos_that_pass_as_good_make_the_style_more_eager(good, taste):
    assert taste.eagerness == 0
    assert learn_taste(good[:10], good[10:], 0).eagerness > 0.5
