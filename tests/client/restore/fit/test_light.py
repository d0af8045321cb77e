import cv2
import numpy as np
import pytest

from rehue.rendering import render_pixels
from rehue_shared.choices import Model
from rehue_shared.errors import UsageError
from support.pictures import picture
from support.scenes import CORNERS, PLACES, TABLE, distance, gray, lay, lit, match_for, restored, within


def spot(radius, center=(0.45, 0.55)):
    return np.hypot(*np.moveaxis((PLACES - center) * (4 / 3, 1), 2, 0)) < radius


def spread(pixels):
    return np.ptp(pixels.astype(int), axis=0).max()


MARKS = {
    "green sticker": (spot(0.07), lambda _: (30, 170, 60)),
    "white label": (spot(0.3) & (np.abs(PLACES[..., 1] - 0.55) < 0.04), lambda _: 240),
    "large stain": (spot(0.13), lambda colors: colors * (0.8, 0.65, 0.4)),
    "gray smudge": (spot(0.08), lambda colors: colors * 0.65),
    "scratch": (spot(0.25) & (np.abs(PLACES[..., 0] - PLACES[..., 1] + 0.1) < 0.004), lambda _: 230),
    "thumb": (spot(0.12, (0.2, 0.6)) & within(), lambda _: (225, 170, 150)),
}


@pytest.mark.parametrize("name", ["astronaut", "coffee", "cat", "rocket"])
def test_cast_falloff_and_glare_are_undone(name):
    scene = lay(picture(name))
    assert distance(lit(scene), scene, within()) > 9
    assert distance(restored(lit(scene), match_for(picture(name))).pixels, scene, within()) < 3


def test_a_perfect_photo_is_left_nearly_alone():
    scene = lay(picture("coffee"))
    assert distance(restored(scene, match_for(picture("coffee"))).pixels, scene, within(margin=9)) < 1


@pytest.mark.parametrize("name", ["cat", "motorcycle"])
@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_stays_as_visible_as_it_was(mark, name):
    where, paint = MARKS[mark]
    plain, match = lay(picture(name)), match_for(picture(name))
    marked = plain.copy()
    marked[where] = paint(plain[where])
    photos = lit(plain), lit(marked)
    results = [restored(photo, match).pixels for photo in photos]
    assert distance(*results, where) > 0.9 * distance(*photos, where)
    assert distance(*results, within() & ~where) < 1.5


def test_the_reference_does_not_show_through_a_sticker():
    scene = lay(picture("astronaut"))
    scene[spot(0.12)] = (60, 90, 200)
    result = restored(lit(scene), match_for(picture("astronaut"))).pixels.astype(np.float32)
    assert np.abs(result - cv2.blur(result, (15, 15)))[spot(0.08)].max() < 4


def test_blown_glare_stays_white_and_is_reported():
    photo = lay(picture("coffee") // 4 * 3 + 50)
    photo[spot(0.08, (0.3, 0.7))] = 255
    result = restored(photo, match_for(picture("coffee")))
    assert result.pixels[spot(0.08, (0.3, 0.7))].min() >= 250
    assert result.fit.glare[0] == pytest.approx(spot(0.08, (0.3, 0.7)).sum() / within(margin=0).sum(), abs=0.01)


def test_blown_glare_fades_into_the_object_instead_of_ending_like_a_tear():
    scene = lay(picture("coffee") // 2)
    haze = cv2.GaussianBlur(spot(0.14).astype(np.float32), (0, 0), 16)[..., None]
    photo = np.clip(scene + (285 - scene.astype(np.float32)) * haze, 0, 255).astype(np.uint8)
    result = restored(photo, match_for(picture("coffee") // 2)).pixels
    rim = (photo.min(axis=2) > 200) & (photo.min(axis=2) < 224)
    assert (result.astype(int) - scene)[rim].mean() > 0.2 * (photo.astype(int) - scene)[rim].mean()


def test_the_table_loses_the_cast_and_gets_one_change_right_up_to_the_object():
    scene = lay(picture("cat"))
    photo, table = (scene * (0.8, 0.65, 0.45)).astype(np.uint8), ~within(margin=0.015)
    result = restored(photo, match_for(picture("cat"))).pixels
    assert spread(result[table]) <= 1
    assert result[0, 0] / result[0, 0, 1] == pytest.approx(np.divide(TABLE, TABLE[1]), rel=0.04)


def test_a_side_without_an_edge_leaves_no_seam():
    reference = picture("cat").copy()
    reference[:, :90] = TABLE
    row = restored(lay(reference) // 2, match_for(reference)).pixels[180, :110, 1].astype(int)
    assert row[-1] - row[0] > 30
    assert np.diff(row).max() <= 4


def test_a_round_object_is_corrected_within_its_silhouette():
    opaque = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 255, 1, -1) > 0
    radius = lay(np.dstack([np.uint8(np.hypot(*np.indices((512, 512)) - 256) / 2)] * 3))[..., 0]
    scene = np.where((radius < 128)[..., None], lay(picture("tissue")), np.uint8(120))
    result = restored(scene // 2, match_for(picture("tissue"), opaque=opaque)).pixels
    assert distance(result, scene, radius < 115) < 2
    assert spread(result[cv2.erode(radius, np.ones((3, 3))) > 138]) <= 2


def test_overlapping_objects_each_get_their_own_correction():
    under, over = CORNERS * (0.7, 1) - (0.1, 0), CORNERS * (0.7, 0.8) + (0.3, 0.1)
    scene = lay(picture("coffee"), over, on=lay(picture("astronaut"), under))
    dim = (lay(picture("astronaut"), under) * (0.7, 0.6, 0.4)).astype(np.uint8)
    photo = lay((picture("coffee") * (0.6, 0.8, 0.9)).astype(np.uint8), over, on=dim)
    result = restored(photo, match_for(picture("astronaut"), under), match_for(picture("coffee"), over)).pixels
    assert distance(result, scene, within(under) & ~within(over, 0.03)) < 2.5
    assert distance(result, scene, within(over) & within(under)) < 2.5


def test_a_gray_photo_stays_gray():
    scene = lay(picture("astronaut"))
    result = restored(gray(lit(scene)), match_for(picture("astronaut")))
    assert np.ptp(result.pixels, axis=2).max() <= 1
    assert distance(result.pixels, gray(scene), within()) < 2
    assert not result.fit.correction.colorizes


def test_colorize_follows_edges_finer_than_the_swatch():
    reference = np.full((440, 440, 3), (200, 30, 30), np.uint8)
    reference[np.arange(440) % 55 < 27] = (250, 230, 60)
    scene = lay(reference)
    result = restored(gray(scene), match_for(reference), colorize=True)
    edges = cv2.morphologyEx(scene[..., 1], cv2.MORPH_GRADIENT, np.ones((7, 7))) > 100
    assert distance(result.pixels, scene, edges & within()) < 3
    assert np.ptp(result.pixels[~within(margin=0.02)], axis=1).max() <= 1
    assert result.fit.correction.colorizes
    assert len(result.fit.correction.model_dump_json()) < 12_000


def test_colorize_does_not_paint_the_reference_on_a_black_sticker():
    photo = gray(lay(picture("tissue")))
    photo[spot(0.1)] = 25
    result = restored(photo, match_for(picture("tissue")), colorize=True).pixels
    assert np.ptp(result[spot(0.06)], axis=1).max() <= 4


def test_a_gray_reference_does_not_drain_a_colored_object():
    scene = lay(picture("astronaut"))
    photo = lit(scene, cast=(1, 1, 1))
    result = restored(photo, match_for(gray(picture("astronaut")))).pixels
    assert distance(result, scene, within()) < 0.6 * distance(photo, scene, within())


def test_a_gray_object_loses_its_cast():
    scene = lay(gray(picture("astronaut")))
    assert distance(restored(lit(scene), match_for(gray(picture("astronaut")))).pixels, scene, within()) < 2


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("model", [Model.LIGHT, Model.GLOBAL])
def test_a_blank_photo_gets_no_picture_painted_on_it(level, model):
    photo = np.full((360, 480, 3), level, np.uint8)
    result = restored(photo, match_for(picture("astronaut")), model=model).pixels.astype(np.float32)
    assert np.abs(result - cv2.blur(result, (9, 9)))[within(margin=-0.05)].max() < 6


def test_the_global_model_is_the_global_part_and_ignores_place():
    scene, match = lay(picture("coffee")), match_for(picture("coffee"))
    photo = lit(scene)
    result = restored(photo, match, model=Model.GLOBAL)
    assert result.fit.correction == restored(photo, match).fit.correction.overall()
    assert np.array_equal(render_pixels(photo[::-1, ::-1].copy(), result.fit.correction), result.pixels[::-1, ::-1])
    assert distance(result.pixels, scene, within()) < 0.6 * distance(photo, scene, within())


def test_the_global_model_says_that_it_cannot_colorize():
    with pytest.raises(UsageError, match="light model"):
        restored(gray(lay(picture("cat"))), match_for(picture("cat")), model=Model.GLOBAL, colorize=True)
