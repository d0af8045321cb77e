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
from rehue_shared.color import delta_e, luma, to_bytes, to_floats, to_linear, to_srgb
from rehue_shared.images import open_image
from rehue_shared.limits import MAX_VARIANTS
from rehue_shared.signature.core import CORE_BYTES, CORE_SIDE, Core, measure_core
from support.pictures import picture

FAULTS = {
    "dark": lambda colors: to_srgb(to_linear(colors) / 5),
    "very dark": lambda colors: to_srgb(to_linear(colors) / 30),
    "hazy": lambda colors: 0.3 + 0.6 * colors,
    "flat and blue": lambda colors: 0.15 + colors * [0.55, 0.62, 0.7],
}


def small(name):
    return open_image(picture(name)).preview(200).pixels


def spoiled(name, fault):
    return to_bytes(FAULTS[fault](to_floats(small(name))))


def choose(image, variants=1):
    return choose_adjustments(measure_core(open_image(image).preview(CORE_SIDE)), None, variants)


def enhanced(pixels):
    return render_pixels(pixels, correction_for(choose(pixels)[0]))


def distance(first, second):
    return delta_e(to_floats(first[::3, ::3]), to_floats(second[::3, ::3])).mean()


@pytest.mark.parametrize("name", ["astronaut", "coffee", "motorcycle"])
@pytest.mark.parametrize("fault", FAULTS)
def test_most_of_a_fault_is_undone(name, fault):
    photo = spoiled(name, fault)
    result = enhanced(photo)
    assert distance(result, small(name)) < 0.5 * distance(photo, small(name))


def test_a_second_pass_finds_little_to_do():
    results = [enhanced(spoiled(name, fault)) for name in ("astronaut", "coffee", "motorcycle") for fault in FAULTS]
    assert np.mean([distance(enhanced(result), result) for result in results]) < 1


@pytest.mark.parametrize("name", ["astronaut", "coffee", "motorcycle"])
def test_a_good_photo_is_left_alone(name):
    assert choose(picture(name))[0].is_identity


def test_a_scanned_page_is_left_alone():
    assert choose((files("skimage") / "data/page.png").read_bytes())[0].is_identity


@pytest.mark.parametrize("color", [(0, 0, 0), (40, 40, 40), (128, 128, 128), (255, 255, 255), (30, 90, 200)])
def test_a_blank_picture_is_left_alone(color):
    assert choose(np.full((30, 40, 3), color, np.uint8))[0].is_identity


def test_a_gray_photo_stays_gray_in_every_variant():
    gray = cv2.cvtColor(spoiled("astronaut", "hazy"), cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
    adjustments = choose(gray, 4)
    assert len(adjustments) == 4
    for adjustment in adjustments:
        assert not np.ptp(render_pixels(gray, correction_for(adjustment)), axis=2).any()


def test_a_backlit_subject_is_lifted_and_its_sky_stays():
    subject = to_srgb(to_linear(to_floats(small("motorcycle"))) / 14)
    sky = np.linspace([0.6, 0.75, 0.97], [0.97, 0.97, 0.99], 70)[:, None].repeat(subject.shape[1], axis=1)
    result = to_floats(enhanced(to_bytes(np.vstack([sky, subject]))))
    assert luma(result[70:]).mean() > 1.4 * luma(subject).mean()
    assert np.abs(result[:70] - sky).mean() < 0.06


def test_a_blown_background_stays_white():
    photo = to_bytes(to_srgb(to_linear(to_floats(small("astronaut"))) * 4 + 0.05))
    result, blown = enhanced(photo), photo.min(axis=2) == 255
    assert result[~blown].mean() < photo[~blown].mean() - 10
    assert result[blown].min() >= 235


def test_a_washed_out_photo_gains_a_black_and_its_white_stays_neutral():
    photo = to_bytes(to_srgb(to_linear(to_floats(small("motorcycle"))) * 6 + 0.04))
    result = enhanced(photo)
    assert np.quantile(luma(to_floats(result)), 0.01) < 0.08 < np.quantile(luma(to_floats(photo)), 0.01) / 3
    assert np.unique(result[photo.min(axis=2) == 255]).tolist() == [pytest.approx(245, abs=6)]


def test_the_shots_of_a_burst_get_nearly_the_same():
    photo = spoiled("coffee", "dark")
    shots = [photo[shift : shift - 4, shift : shift - 4] for shift in range(4)]
    results = [render_pixels(photo, correction_for(choose(shot)[0])) for shot in shots]
    assert max(distance(*pair) for pair in combinations(results, 2)) < 1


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
