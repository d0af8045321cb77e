import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import rehue
from rehue.corrections.auto import ControlsCorrection
from rehue.corrections.paper import PaperCorrection
from rehue.recipe import Recipe
from rehue.rendering import render_pixels
from rehue_shared.adjustment.controls import HIGHEST, LOWEST, adjust
from rehue_shared.color import luma
from support.faults import backlit, small

corrections = st.tuples(*map(st.floats, LOWEST, HIGHEST)).map(np.array).map(ControlsCorrection.from_settings)
STRIP = np.random.default_rng(0).random((8, 50, 3), np.float32)
WIDE = 1.4 * STRIP - 0.3
LIFT = ControlsCorrection(backlight=3)


def painted(correction, strip):
    painter = correction.overall().painter(50, 8)
    return painter.paint(painter.curves(strip), 0)


@settings(max_examples=30)
@given(corrections)
@example(ControlsCorrection(exposure=0.5))
@example(ControlsCorrection(temperature=-2, saturation=0.4))
def test_the_painter_does_what_the_server_predicts(correction):
    result = painted(correction, STRIP)
    assert result.dtype == np.float32
    assert result.clip(0, 1) == pytest.approx(adjust(STRIP, correction.overall().settings), abs=4e-3)
    assert np.isfinite(painted(correction, WIDE)).all()


def test_colors_outside_the_gamut_pass_through():
    assert painted(ControlsCorrection(), WIDE) == pytest.approx(WIDE, abs=1e-5)


def test_a_lift_makes_no_halo_even_at_a_size_far_above_the_masks():
    photo = np.full((1500, 2000, 3), 200, np.uint8)
    cv2.circle(photo, (1000, 900), 500, (40, 40, 40), -1)
    result = render_pixels(photo, LIFT)[..., 0]
    for level in (200, 40):
        region = result[photo[..., 0] == level]
        assert np.abs(region - np.median(region)).max() <= 4
    assert result[900, 1000] > 60


def test_a_lift_keeps_the_contrast_within_a_dark_region():
    def texture(pixels):
        logs = np.log(luma(pixels[80:]) + 1)
        return np.abs(np.diff(logs)).mean()

    assert texture(render_pixels(backlit(), LIFT)) > 0.85 * texture(backlit())


def test_a_recipe_lifts_each_photo_by_its_own_mask():
    recipe = Recipe.from_json(Recipe(edit="enhance", method="auto", correction=LIFT).to_json())
    upright, upside_down = (rehue.apply(recipe, photo).image for photo in (backlit(), backlit()[::-1].copy()))
    assert luma(upright[70:]).mean() > 1.5 * luma(backlit()[70:]).mean()
    assert np.abs(upright[::-1] - upside_down.astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("half", "whole"),
    [
        (ControlsCorrection(exposure=0.5, tint=0.9), ControlsCorrection(exposure=1, tint=1.2)),
        (PaperCorrection(contrast=1.2, pivot=0.4), PaperCorrection(contrast=1.44, pivot=0.4)),
    ],
)
def test_a_strength_of_two_moves_each_control_twice_as_far_within_its_range(half, whole):
    assert np.array_equal(render_pixels(small("cat"), half, strength=2), render_pixels(small("cat"), whole))


def test_the_note_holds_the_controls_that_moved():
    assert ControlsCorrection(exposure=0.5, tint=-0.1).note() == {"Settings": "exposure=0.5 tint=-0.1"}
