import csv

import numpy as np
import pytest

import rehue
from rehue.enhance.job import adjusted, check_options, enhance_photo
from rehue_shared.color import angle_between, luma
from rehue_shared.errors import UsageError
from rehue_shared.images import open_image
from support.faults import exposed, small, spoiled


@pytest.fixture
def enhance(ask):
    def run(photo, **options):
        recipe = enhance_photo(open_image(photo), check_options(**options), ask=ask)[0].recipe
        return rehue.apply(recipe, photo)

    return run


def brightness(result):
    return luma(result.image).mean()


def test_a_fixed_control_has_its_value_and_the_cast_still_goes(enhance):
    correction = enhance(spoiled("motorcycle", "lamplight"), set={"Exposure": 0.123}).recipe.correction
    assert (correction.exposure, correction.temperature < -0.5) == (0.123, True)


def test_on_a_good_photo_nothing_works_against_a_fixed_exposure(enhance):
    assert enhance(small("astronaut"), set={"exposure": 0.5}).recipe.correction.moved == {"exposure": 0.5}


def test_the_others_make_up_a_part_of_an_exposure_that_is_held_back(enhance):
    photo = spoiled("astronaut", "dark")
    usual = enhance(photo)
    held, bare = enhance(photo, set={"exposure": 0}), rehue.apply(adjusted(usual.recipe, {"exposure": 0}), photo)
    assert brightness(bare) + 8 < brightness(held) < brightness(usual) - 8


def test_a_fixed_black_point_does_not_darken_the_photo(enhance):
    photo = small("motorcycle")
    result = enhance(photo, set={"black-point": 0.1})
    assert brightness(result) == pytest.approx(luma(photo).mean(), abs=2)
    assert np.quantile(result.image, 0.05) < np.quantile(photo, 0.05) - 5


@pytest.mark.parametrize("light", [(1, 0.5, 0.1), (0.3, 0.55, 1), (0.7, 1, 0.6), (1, 0.9, 0.8)])
@pytest.mark.parametrize("level", [60, 150, 215])
def test_a_gray_spot_ends_neutral(enhance, light, level):
    photo = small("coffee").copy()
    photo[20:40, 140:160] = level
    result = enhance(exposed(photo, light), gray=(0.75, 30 / len(photo)))
    assert angle_between(result.image[30, 150].astype(float), np.ones(3)) < 1


@pytest.mark.parametrize("level", [0, 255])
def test_a_spot_that_tells_nothing_changes_nothing(enhance, level):
    photo = spoiled("coffee", "dark")
    photo[:20, :20] = level
    assert enhance(photo, gray=(0, 0)).recipe == enhance(photo).recipe


def test_every_real_gray_spot_ends_within_two_degrees(enhance, real_data):
    for row in csv.DictReader((real_data / "wild/enhance/grays.csv").read_text().splitlines()):
        spot = float(row["x"]), float(row["y"])
        image = enhance(real_data / f"wild/enhance/photos/casts/{row['photo']}.jpg", gray=spot).image
        x, y = np.multiply(spot, image.shape[1::-1]).astype(int)
        assert angle_between(image[y - 4 : y + 5, x - 4 : x + 5].mean(axis=(0, 1)), np.ones(3)) < 2


def test_variants_all_have_the_fixed_value(ask):
    options = check_options(set={"temperature": 0}, variants=4)
    results = enhance_photo(open_image(spoiled("coffee", "hazy")), options, ask=ask)
    assert len(results) > 1
    assert {result.recipe.correction.temperature for result in results} == {0}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"set": {"exposur": 1}}, "no control. Choose from exposure"),
        ({"set": {"exposure": 9}}, "from -4 to 8"),
        ({"set": {"exposure": float("nan")}}, "from -4 to 8"),
        ({"set": {"exposure": "1"}}, "must be a number"),
        ({"gray": (120, 80)}, "fractions"),
        ({"gray": (0.5,)}, "fractions"),
        ({"gray": (0.5, 0.5), "set": {"tint": 0}}, "decides temperature and tint"),
        ({"set": {"exposure": 1}, "method": "paper-3176"}, "need the method auto"),
        ({"series": True, "variants": 2}, "no variants"),
        ({"strength": 2.1}, "from 0 to 2"),
    ],
)
def test_wrong_options_are_refused_without_a_photo(options, cause):
    with pytest.raises(UsageError, match=cause):
        check_options(**options)
