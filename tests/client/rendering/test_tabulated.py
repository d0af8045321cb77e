"""Painting through tables, held to painting in floats."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue.corrections.auto import ControlsCorrection
from rehue.corrections.legacy import LegacyCorrection
from rehue.corrections.paper import PaperCorrection
from rehue.rendering import render_file, render_pixels, tabulated
from rehue.rendering.painting import FloatPainter
from rehue.rendering.tabulated import fastest
from rehue_shared.adjustment.controls import HIGHEST, LOWEST, STRIDES
from rehue_shared.images import open_image
from rehue_shared.images.profiles.spaces import SRGB, space_of
from rehue_shared.images.profiles.standards import adobe_rgb, profile_of_codes
from rehue_shared.images.raster import Raster
from rehue_shared.images.writing import Layout
from support.faults import backlit
from support.image_files import file_of
from support.pictures import picture
from support.scenes import lay, lit, match_for, restored

DISPLAY_P3 = profile_of_codes(12, 13)
SPACES = [SRGB, space_of(DISPLAY_P3), space_of(adobe_rgb())]
PHOTO = cv2.resize(backlit(), (301, 201))
PHOTO[-40:] = np.random.default_rng(0).integers(0, 256, (40, 301, 3))  # colors up to the gamut's corners
SOURCE = open_image(PHOTO)

strengths = st.sampled_from([1, 1, 0.3, 2])
spaces = st.sampled_from([(space, target) for space in SPACES for target in dict.fromkeys([space, SRGB])])


@st.composite
def controls(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    spread = draw(st.sampled_from([0.3, 1, 4]))
    correction = ControlsCorrection.from_settings(rng.normal(0, spread * STRIDES).clip(LOWEST, HIGHEST))
    return correction.for_photo(SOURCE)


@pytest.fixture(scope="module", autouse=True)
def tables_at_any_size():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tabulated, "_LEAST_PIXELS", 0)
        yield


@pytest.fixture(scope="module")
def light():
    return restored(lit(lay(picture("cat"))), match_for(picture("cat"))).fit.correction


def painters(correction, strength=1, space=SRGB, target=SRGB):
    raster = Raster(PHOTO, space)
    floats = FloatPainter(raster, correction, strength, Layout.of(raster), target)
    return floats, fastest(floats)


def difference(floats, tables, columns=slice(None)):
    bands = list(floats.raster.bands(64))
    first, second = (np.vstack([one.paint(band, top, columns) for top, band in bands]) for one in (floats, tables))
    return cv2.absdiff(first, second)


@settings(max_examples=80)
@given(controls(), strengths, spaces)
def test_any_adjustment_is_within_a_level(correction, strength, spaces):
    assert difference(*painters(correction, strength, *spaces)).max() <= 1


@given(st.integers(0, 3), strengths, spaces, st.integers(0, 300), st.integers(1, 301))
def test_other_corrections_keep_their_results(light, kind, strength, spaces, left, width):
    paper, legacy = PaperCorrection(contrast=1.3, saturation=1.1), LegacyCorrection(exposure=1, saturation=0.3)
    correction = [light, light.overall(), paper, legacy][kind]
    assert not difference(*painters(correction, strength, *spaces), slice(left, left + width)).any()


@pytest.mark.parametrize(
    ("controls", "space", "has_tables"),
    [
        ({"exposure": 1, "saturation": 0.2}, SRGB, True),
        ({"temperature": -2, "backlight": 2}, SRGB, True),
        ({"saturation": 1, "backlight": 2}, SPACES[1], True),
        ({"saturation": 1}, SRGB, False),
        ({"backlight": 2}, SRGB, True),
    ],
)
def test_tables_are_used_where_they_pay(controls, space, has_tables):
    painter = painters(ControlsCorrection(**controls).for_photo(SOURCE), 1, space, space)[1]
    assert isinstance(painter, FloatPainter) != has_tables


@pytest.mark.parametrize("controls", [{"exposure": 2, "saturation": 0.3}, {"temperature": 1.5, "backlight": 5}])
def test_a_lifted_sky_has_no_coarser_steps_and_no_fewer_than_in_floats(controls):
    sky = np.linspace([8, 14, 30], [50, 70, 120], 2000).round().astype(np.uint8)[None].repeat(8, axis=0)
    raster, correction = Raster(sky), ControlsCorrection(**controls).for_photo(open_image(sky))
    painter = FloatPainter(raster, correction, 1, Layout.of(raster), SRGB)
    tables, floats = (one.paint(sky, 0)[4] for one in (fastest(painter), painter))
    steps = [np.abs(np.diff(row.astype(int), axis=0)) for row in (tables, floats)]
    assert steps[0].max() <= steps[1].max() + 1
    assert len(np.unique(tables, axis=0)) >= 0.95 * len(np.unique(floats, axis=0))


def test_gray_stays_gray():
    grays = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    for saturation in np.linspace(-3, 0.35, 30):
        assert np.array_equal(render_pixels(grays, ControlsCorrection(saturation=saturation)), grays)


def test_threads_do_not_change_the_file(light):
    source = open_image(file_of(cv2.resize(PHOTO, (1000, 700)), "JPEG", icc_profile=DISPLAY_P3))
    for correction in (ControlsCorrection(temperature=-1.5, backlight=2), light.overall()):
        assert render_file(source, correction, threads=3) == render_file(source, correction)
