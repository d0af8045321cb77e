from importlib.resources import files
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue.corrections.enhancing import correction_for
from rehue.rendering import render_pixels
from rehue_server.enhance.auto import choose_adjustments
from rehue_shared.color import angle_between, luma, to_floats, to_lab
from rehue_shared.images import open_image
from rehue_shared.limits import MAX_VARIANTS
from rehue_shared.signature.core import CORE_BYTES, CORE_SIDE, Core, measure_core
from support.faults import FAULTS, backlit, distance, exposed, small, spoiled
from support.pictures import picture

NAMES = ["astronaut", "coffee", "motorcycle"]


def choose(image, variants=1):
    core = measure_core(open_image(image).preview(CORE_SIDE))
    return choose_adjustments(Core.from_bytes(core.to_bytes()), None, variants)


def enhanced(pixels, *, as_for=None):
    return render_pixels(pixels, correction_for(choose(pixels if as_for is None else as_for)[0]))


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "lamplight"])
def test_most_of_a_fault_is_undone(fault):
    left = [distance(enhanced(spoiled(name, fault)), small(name)) for name in NAMES]
    assert np.mean(left) < 0.5 * np.mean([distance(spoiled(name, fault), small(name)) for name in NAMES])


@pytest.mark.parametrize("name", NAMES)
def test_a_gray_card_in_lamplight_ends_near_gray(name):
    photo = small(name).copy()
    photo[10:30, 10:40] = 150
    photo = FAULTS["lamplight"](photo)
    before, after = (angle_between(to_floats(pixels[20, 25]), np.ones(3)) for pixels in (photo, enhanced(photo)))
    assert after < before / 2


@pytest.mark.parametrize("name", ["astronaut", "motorcycle"])
def test_a_good_photo_is_left_alone(name):
    assert choose(picture(name))[0].is_identity


def screenshot(background, ink):
    pixels = np.full((400, 640, 3), background, np.uint8)
    for line in range(30, 380, 24):
        cv2.putText(pixels, "the quick brown fox jumps over it"[line % 7 :], (150, line), 0, 0.6, ink, 2)
    cv2.rectangle(pixels, (520, 360), (620, 385), (40, 110, 220), -1)
    return pixels


GRAPHICS = {
    "dark screenshot": lambda: screenshot((0, 43, 54), (131, 148, 150)),
    "nearly black screenshot": lambda: screenshot((22, 22, 28), (200, 200, 200)),
    "cream screenshot": lambda: screenshot((253, 246, 227), (101, 123, 131)),
    "white screenshot": lambda: screenshot((255, 255, 255), (30, 30, 30)),
    "scanned page": (files("skimage") / "data/page.png").read_bytes,
}


@pytest.mark.parametrize("kind", GRAPHICS)
def test_screenshots_and_pages_are_left_alone(kind):
    assert choose(GRAPHICS[kind]())[0].is_identity


@pytest.mark.parametrize("color", [(0, 0, 0), (40, 40, 40), (128, 128, 128), (255, 255, 255), (30, 90, 200)])
def test_a_blank_picture_is_left_alone(color):
    assert choose(np.full((30, 40, 3), color, np.uint8))[0].is_identity


@pytest.mark.parametrize("reflectance", [1, 0.5, 0.25, 0.12])
def test_a_well_lit_face_keeps_its_lightness_at_every_skin_tone(reflectance):
    portrait = picture("astronaut")[:300, 100:360]
    face = cv2.ellipse(np.zeros(portrait.shape[:2], np.uint8), (124, 122), (46, 68), 0, 0, 360, 1, -1) > 0
    portrait = np.where(face[..., None], exposed(portrait, reflectance), portrait)
    before, after = (to_lab(to_floats(pixels[face]))[:, 0].mean() for pixels in (portrait, enhanced(portrait)))
    assert after == pytest.approx(before, abs=2)


def test_a_gray_photo_stays_gray_in_every_variant():
    gray = cv2.cvtColor(spoiled("astronaut", "hazy"), cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
    adjustments = choose(gray, 4)
    assert len(adjustments) == 4
    for adjustment in adjustments:
        assert not np.ptp(render_pixels(gray, correction_for(adjustment)), axis=2).any()


def test_a_backlit_subject_is_lifted_locally_and_its_sky_stays():
    photo = backlit()
    result = enhanced(photo)
    assert choose(photo)[0].backlight > 0.5
    assert luma(result[70:]).mean() > 1.4 * luma(photo[70:]).mean()
    assert np.abs(to_floats(result[:70]) - to_floats(photo[:70])).mean() < 0.06


@pytest.mark.parametrize("fault", ["lamplight", "dark", "hazy"])
def test_a_blown_window_stays_white(fault):
    photo = spoiled("motorcycle", fault)
    photo[10:40, 20:60] = 255
    result = enhanced(photo)
    assert distance(result, photo) > 5
    assert result[10:40, 20:60].min() >= 254


def test_mending_flat_originals_hardly_clips_a_channel(real_data):
    photos = [open_image(path).preview(CORE_SIDE).pixels for path in sorted(real_data.glob("enhance/fivek-input/*"))]
    assert max(((enhanced(photo).max(axis=2) >= 250) & (photo.max(axis=2) < 235)).mean() for photo in photos) < 0.02


def white_patch(photo):
    height, width = photo.shape[:2]
    return cv2.rectangle(photo.copy(), (width // 9, height // 9), (width // 3, height // 4), (255, 255, 255), -1)


DISTURBANCES = {
    "7% crop": lambda photo: enhanced(photo, as_for=photo[len(photo) * 7 // 100 :, photo.shape[1] * 7 // 100 :]),
    "5% less light": lambda photo: enhanced(exposed(photo, 0.95)),
    "white patch": lambda photo: enhanced(photo, as_for=white_patch(photo)),
    "white border": lambda photo: enhanced(photo, as_for=np.pad(photo, [(9, 9), (9, 9), (0, 0)], constant_values=255)),
    "second pass": lambda photo: enhanced(enhanced(photo)),
}


def assert_steady(photos):
    results = [enhanced(photo) for photo in photos]
    moved = {
        name: np.quantile(
            [distance(disturbed(photo), result) for photo, result in zip(photos, results, strict=True)], 0.9
        )
        for name, disturbed in DISTURBANCES.items()
    }
    assert max(moved.values()) <= 2, str(moved)


def test_small_changes_and_a_second_pass_barely_move_the_result():
    assert_steady([*map(small, NAMES), *(spoiled(name, fault) for name in NAMES for fault in FAULTS)])


def test_nor_do_they_move_that_of_real_photos(real_data):
    folders = ["enhance/fivek-input", "enhance/faulty", "enhance/good", "enhance/low", "wild/enhance/photos/*"]
    paths = [path for folder in folders for path in sorted(real_data.glob(f"{folder}/*.jpg"))]
    assert_steady([open_image(path).preview(200).pixels for path in paths])


def test_variants_offer_the_cast_both_removed_and_kept():
    photo = exposed(spoiled("motorcycle", "lamplight"), 1 / 4)
    temperatures = [adjustment.temperature for adjustment in choose(photo, 4)]
    assert min(temperatures) < -0.8
    assert 0 in temperatures


def test_variants_offer_the_shadows_both_lifted_and_kept():
    assert {adjustment.backlight > 0.5 for adjustment in choose(backlit(), 4)} == {True, False}


@pytest.mark.parametrize("photo", [small("astronaut"), spoiled("coffee", "hazy")], ids=["good", "hazy"])
def test_variants_follow_the_best_and_differ_visibly(photo):
    adjustments = choose(photo, MAX_VARIANTS)
    assert len(adjustments) == MAX_VARIANTS
    assert adjustments[:3] == choose(photo, 3)
    assert adjustments[:1] == choose(photo)
    results = [render_pixels(photo, correction_for(adjustment)) for adjustment in adjustments]
    assert min(distance(*pair) for pair in combinations(results, 2)) > 2


@settings(max_examples=20)
@given(st.binary(min_size=CORE_BYTES, max_size=CORE_BYTES))
def test_a_core_that_no_photo_has_still_gets_an_answer(data):
    assert 1 <= len(choose_adjustments(Core.from_bytes(data), None, 3)) <= 3
