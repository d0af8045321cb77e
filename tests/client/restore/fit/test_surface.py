import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rehue_shared.choices import Model
from rehue_shared.geometry import SQUARE, head_on
from support.pictures import picture
from support.scenes import CORNERS, SIZE, TABLE, carton, distance, homography_to, lay, lit, match_for, restored, within

INNER = np.array([[0.25, 0.2], [0.75, 0.2], [0.75, 0.8], [0.25, 0.8]])
OUTER = (INNER - 0.5) * 1.5 + 0.5
WARM = (0.85, 0.7, 0.5)


def warm(scene):
    return (scene * WARM).astype(np.uint8)


def whole(name):
    return cv2.resize(picture(name), SIZE, interpolation=cv2.INTER_AREA)


def with_backdrop(pixels, color, *, shadow=False):
    """A picture in the middle two thirds of a reference."""
    reference = np.full((450, 450, 3), color, np.uint8)
    if shadow:
        reference[90:395, 90:395] = np.multiply(color, 0.6)
        reference = cv2.GaussianBlur(reference, (0, 0), 9)
    reference[75:375, 75:375] = cv2.resize(pixels, (300, 300), interpolation=cv2.INTER_AREA)
    return reference


@pytest.mark.parametrize(
    ("color", "shadow"),
    [((255, 255, 255), False), ((120, 160, 215), False), ((235, 235, 235), True), ((0, 0, 0), False)],
)
def test_a_backdrop_and_its_shadow_are_neither_painted_nor_framed(color, shadow):
    scene = lay(picture("tissue"), INNER)
    match = match_for(with_backdrop(picture("tissue"), color, shadow=shadow), OUTER)
    result = restored(warm(scene), match, each=True)
    assert result.fit.shapes == ("flat",)
    assert np.ptp(result.pixels[~within(INNER, 0.02)], axis=0).max() <= 1
    assert distance(result.pixels, scene, within(INNER)) < 2.5
    assert np.array(result.fit.crops[0].frame.corners) == pytest.approx(INNER, abs=0.01)
    assert result.fit.matches[0].outline == pytest.approx(INNER, abs=0.015)


def test_a_black_card_in_a_black_binder_keeps_its_border():
    card = np.pad(cv2.resize(picture("astronaut"), (270, 380)), ((18, 24), (15, 15), (0, 0)), constant_values=15)
    binder = np.full((*SIZE[::-1], 3), 15, np.uint8)
    fit = restored(lit(lay(card, on=binder)), match_for(card), each=True).fit
    assert fit.shapes == ("flat",)
    assert np.array(fit.crops[0].frame.corners) == pytest.approx(CORNERS, abs=0.005)


def test_the_wall_around_an_odd_shape_is_no_part_of_it():
    disc = cv2.circle(np.zeros((512, 512), np.uint8), (256, 256), 200, 1, cv2.FILLED)[..., None] > 0
    on = lay(np.uint8(disc * [255, 255, 255]), on=np.zeros((*SIZE[::-1], 3), np.uint8))[..., 0]
    reference, hung = (np.where(disc, picture("tissue"), np.uint8(wall)) for wall in ((60, 90, 130), TABLE))
    scene = lay(hung)
    result = restored(lit(scene), match_for(reference))
    overall = restored(lit(scene), match_for(reference), model=Model.GLOBAL).pixels
    assert result.fit.shapes == ("flat",)
    assert distance(result.pixels, scene, cv2.erode(on, np.ones((21, 21))) > 0) < 3
    wall = cv2.dilate(on, np.ones((5, 5))) == 0
    assert np.array_equal(result.pixels[wall], overall[wall])


def test_a_carton_from_another_side_gets_one_mapping_from_the_face_that_agrees():
    catalog, turned = carton(picture("astronaut")), carton(picture("astronaut"), side=TABLE)
    turned[(catalog == 255).all(axis=2)] = TABLE
    turned[250:330, 60:150] = (215, 160, 135)  # a hand
    scene = lay(turned)
    result = restored(warm(scene), match_for(catalog))
    assert (result.fit.shapes, result.fit.correction.kind) == (("solid",), "global")
    assert distance(result.pixels, scene, within(margin=9)) < 2.5


@pytest.mark.parametrize("corners", [SQUARE, CORNERS], ids=["the same frame", "a facade within it"])
def test_a_scene_that_one_homography_fits_gets_one_mapping_and_no_crop(corners):
    scene = whole("coffee")
    reference = head_on(scene, homography_to(corners), 400, 300)
    result = restored(warm(scene), match_for(reference, corners), rectify=True)
    assert (result.fit.shapes, result.fit.correction.kind, result.fit.frame) == (("scene",), "global", None)
    assert distance(result.pixels, scene, within(margin=9)) < 2


def test_a_close_up_in_uneven_light_is_flat_though_no_edge_shows():
    corners = SQUARE * 1.2 - 0.1
    scene = lay(picture("astronaut"), corners)
    result = restored(lit(scene), match_for(picture("astronaut"), corners))
    assert result.fit.shapes == ("flat",)
    assert distance(result.pixels, scene, within(corners)) < 3


@settings(max_examples=25, deadline=None)
@given(
    st.sampled_from(["plain", "carton", "backdrop", "speck"]),
    st.sampled_from([0, 0.4, 4]),
    st.floats(0.02, 3),
    st.floats(-0.9, 0.9),
    st.booleans(),
)
def test_any_placement_in_any_photo_gives_a_recipe_that_can_be_read(kind, exposure, size, shift, transparent):
    references = {
        "plain": np.full((60, 600, 3), 255, np.uint8),
        "carton": carton(picture("cat")),
        "backdrop": with_backdrop(picture("cat"), (0, 0, 0)),
        "speck": np.pad(picture("cat")[:20, :20], ((200, 200), (200, 200), (0, 0)), constant_values=90),
    }
    reference, corners = references[kind], (SQUARE - 0.5) * size + 0.5 + shift
    photo = np.uint8(np.clip(lay(reference, corners) * float(exposure), 0, 255))
    match = match_for(reference, corners, reference.min(axis=2) < 250 if transparent else None)
    fit = restored(photo, match, each=True).fit
    assert type(fit.correction).model_validate_json(fit.correction.model_dump_json()) == fit.correction
