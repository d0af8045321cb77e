import csv

import numpy as np
import pytest

from benchmarks.looks import LOOKS
from rehue_server.enhance.auto import Taste, choose_adjustments, learn_taste
from rehue_server.enhance.auto.look import with_tinted_white
from rehue_server.enhance.auto.model import default_model
from rehue_shared.adjustment.controls import Controls, adjust
from rehue_shared.adjustment.legacy import LegacyAdjustment
from rehue_shared.color import delta_e, to_bytes, to_floats
from rehue_shared.images import Preview, open_image
from rehue_shared.signature.core import measure_core
from support.faults import distance, exposed, small

WARM_AND_MATTE = LOOKS["warm and matte"]
TASTE = Taste(with_tinted_white(np.array(Controls(temperature=0.25, black_point=-0.11, white_point=-0.07), "f4")), 0)
GOOD = [small(name)[start:, start:] for name in ("astronaut", "coffee", "motorcycle") for start in (0, 15, 30, 45)]


def cores(photos):
    return [measure_core(Preview(photo)) for photo in photos]


def enhanced(photo, taste):
    settings = choose_adjustments(*cores([photo]), taste, 1)[0].settings
    return to_bytes(adjust(to_floats(photo), settings))


def test_a_look_is_learned_and_stored():
    taste = Taste.from_arrays(learn_taste(cores(map(WARM_AND_MATTE, GOOD)), []).to_arrays(), 2)
    look = Controls(*taste.look)
    assert look.temperature > 0.1
    assert look.black_point < -0.05


@pytest.mark.parametrize("gain", [1, 1 / 4])
def test_a_photo_is_mended_and_given_the_look(gain):
    shot, wanted = exposed(small("motorcycle"), gain), WARM_AND_MATTE(small("motorcycle"))
    assert distance(enhanced(shot, TASTE), wanted) < 0.5 * distance(enhanced(shot, None), wanted)


def test_the_look_is_not_given_twice():
    once = enhanced(small("motorcycle"), TASTE)
    assert distance(enhanced(once, TASTE), once) < 0.5 * distance(once, small("motorcycle"))


def test_guesses_that_scatter_as_usual_are_no_look():
    reader, rng = default_model().looks, np.random.default_rng(0)
    sets = rng.multivariate_normal(reader.usual, reader.covariance, (50, 20))
    assert np.mean([reader.estimate(guesses, guesses[:0]).any() for guesses in sets]) < 0.25


def test_a_style_mends_more_readily_than_its_poor_photos_need_and_less_than_its_favorites_would_get():
    assert learn_taste(cores(GOOD), cores(GOOD)).eagerness > 0.5
    assert learn_taste(cores(exposed(photo, 0.3) for photo in GOOD), []).eagerness < -0.5


@pytest.mark.parametrize(
    "look",
    [
        {"black_point": -0.15, "white_point": -0.05, "temperature": 0.6},
        {"shadows": -0.8, "highlights": 0.7, "saturation": 0.4},
        {"exposure": -0.3, "midtones": -0.3, "temperature": -0.5, "tint": -0.1},
    ],
)
def test_a_look_of_the_first_release_keeps_its_colors(look):
    old, colors = LegacyAdjustment(**look), to_floats(small("astronaut")[::4, ::4])
    arrays = {"look": np.array(list(old.model_dump(exclude={"kind"}).values())), "eagerness": np.array(0.5)}
    taste = Taste.from_arrays(arrays, 1)
    assert delta_e(adjust(colors, taste.look), old.saturate(old.curves(colors)).clip(0, 1)).mean() < 1.5
    assert (Controls(*taste.look).backlight, taste.eagerness) == (0, 0.5)


@pytest.mark.parametrize(("name", "closed"), [("warm and matte", 0.5), ("cool and dark", 0.5), ("vivid", 0.4)])
def test_twenty_real_favorites_close_much_of_the_gap(real_data, pytestconfig, name, closed):
    rows = csv.DictReader((pytestconfig.rootpath / "benchmarks/held_out.csv").read_text().splitlines())
    unseen = [real_data / "enhance/high" / row["file"] for row in rows if row["kind"] == "good"]
    favorites = cores(LOOKS[name](open_image(path).preview(200).pixels) for path in unseen[:60])
    others = [open_image(path).preview(200).pixels for path in sorted((real_data / "enhance/good").iterdir())[::4]]

    def gap(taste):
        return sum(distance(enhanced(photo, taste), LOOKS[name](photo)) for photo in others)

    assert np.mean([gap(learn_taste(favorites[first::3], [])) for first in range(3)]) < (1 - closed) * gap(None)
