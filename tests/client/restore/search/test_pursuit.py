"""Identity among objects of one template, and scenes."""

import cv2
import numpy as np
import pytest

from rehue.restore.found import SURE, Confirmation, outline_of
from rehue_server.library import Library
from rehue_server.store import memory_store
from rehue_shared.choices import Model
from rehue_shared.errors import NotFoundError
from support.pictures import saved
from support.searches import Searcher
from support.templates import art, card, carton, held, shoot, street, volume


@pytest.fixture(scope="module")
def cards():
    with memory_store() as store:
        yield Searcher(store, {f"{'odd' if seed % 2 else 'even'}/{seed}": card(seed) for seed in range(6)})


@pytest.fixture(scope="module")
def volumes():
    with memory_store() as store:
        yield Searcher(store, {str(number): volume(number) for number in range(1, 41) if number != 28})


@pytest.fixture
def store():
    with memory_store() as store:
        yield store


@pytest.mark.parametrize("model", [Model.LIGHT, Model.LINEAR])
def test_a_known_card_is_named_for_sure_and_an_unknown_one_only_has_candidates(cards, model):
    known, unknown = cards.find(shoot(card(3)), model), cards.find(shoot(card(9)), model)
    assert [(match.reference, match.confidence > SURE) for match in known.matches] == [("odd/3", True)]
    assert not known.doubts
    assert not unknown.matches
    assert "shares a layout" in unknown.reason
    assert unknown.doubts
    assert max(doubt.confidence for doubt in unknown.doubts) < 0.3


@pytest.mark.parametrize("seed", range(1, 4))
def test_another_card_is_refused_without_a_library_to_ask(store, seed):
    assert not Searcher(store, {"only": card(0)}).names(shoot(card(seed), seed))


def hidden(pixels, what):
    pixels = pixels.copy()
    if what == "sticker":
        pixels[70:120, 40:100] = art(50, 60, 50)
    elif what == "thumb":
        cv2.ellipse(pixels, (300, 200), (95, 42), 20, 0, 360, (205, 150, 125), cv2.FILLED)
    elif what == "glare":
        glare = cv2.GaussianBlur(cv2.line(np.zeros(pixels.shape), (30, 190), (200, 60), (300,) * 3, 35), (0, 0), 9)
        pixels = np.clip(pixels + glare, 0, 255).astype(np.uint8)
    return cv2.GaussianBlur(pixels, (0, 0), 2) if what == "blur" else pixels


@pytest.mark.parametrize("what", ["sticker", "thumb", "glare", "blur", "corner"])
def test_what_hides_a_part_does_not_rule_a_card_out(cards, what):
    photo = shoot(hidden(card(2), what))
    assert cards.names(photo[:430, :480] if what == "corner" else photo) == ["even/2"]


def test_what_is_distinctive_must_be_seen_as_the_library_stands(store):
    blank = card(0).copy()
    blank[52:222, 22:-22] = 120
    searcher = Searcher(store, {"0": card(0), "1": card(1), "2": card(2)})
    assert not searcher.names(shoot(blank))
    for name in "12":
        Library(store).remove(name)
    assert searcher.names(shoot(blank)) == ["0"]


def test_a_folder_is_searched_alone(cards):
    assert cards.names(shoot(card(3)), within="odd") == ["odd/3"]
    assert not cards.names(shoot(card(3)), within="even")
    with pytest.raises(NotFoundError, match="no folder 'od'"):
        cards.find(shoot(card(3)), within="od")


@pytest.mark.parametrize("number", [3, 8, 17, 38])
def test_a_volume_is_read_among_more_twins_than_a_reply_holds(volumes, number):
    assert volumes.names(shoot(volume(number), number)) == [str(number)]
    assert volumes.spent < 16_000


def test_a_volume_that_the_library_lacks_is_not_named(volumes):
    search = volumes.find(shoot(volume(28)))
    assert not search.matches
    assert "near twins" in search.reason
    assert {"26", "38", "29", "18", "23", "20"} & {doubt.reference for doubt in search.doubts[:2]}


def test_a_covered_number_leaves_candidates_and_a_person_decides(volumes):
    covered = volume(5)
    covered[325:370, 140:230] = 200
    search = volumes.find(shoot(covered))
    assert (search.matches, len(search.doubts) > 1) == ([], True)
    for outline in (outline_of(search.doubts[0].outline), None):
        confirmed = volumes.find(shoot(covered), confirmed=[Confirmation("5", outline)])
        assert [(match.reference, match.confidence) for match in confirmed.matches] == [("5", 1)]
        assert confirmed.matches[0].outline == pytest.approx(search.doubts[0].outline, abs=0.01)
        assert not confirmed.doubts


def test_a_person_can_say_that_nothing_is_there(cards):
    [match] = cards.find(shoot(card(1))).matches
    assert not cards.names(shoot(card(1)), confirmed=[Confirmation(None, outline_of(match.outline))])
    with pytest.raises(NotFoundError, match="no reference named"):
        cards.find(shoot(card(1)), confirmed=[Confirmation("missing")])


def test_two_files_of_one_picture_give_a_doubtful_name_and_a_candidate(store):
    searcher = Searcher(store, {"fine": volume(1), "rough": saved(cv2.resize(volume(1), (225, 300)), quality=70)})
    search = searcher.find(shoot(volume(1)))
    [match], [doubt] = search.matches, search.doubts
    assert ({match.reference, doubt.reference}, match.confidence < SURE) == ({"fine", "rough"}, True)


def test_another_edition_is_doubtful(store):
    [match] = Searcher(store, {"blue": volume(1)}).find(shoot(volume(2, band=(170, 40, 30)))).matches
    assert match.confidence < SURE


def test_a_product_is_found_by_one_face_and_not_taken_for_another_flavor(store):
    searcher = Searcher(store, {str(flavor): carton(flavor) for flavor in range(3)})
    assert [searcher.names(held(carton(flavor))) for flavor in (1, 2, 5)] == [["1"], ["2"], []]


def test_a_scene_is_matched_across_viewpoints_with_its_colors(store):
    searcher = Searcher(store, {"street": street(0)})
    [match] = searcher.find(street(1)).matches
    assert match.is_scene
    assert len(match.colors) == len(match.points) > 40
    columns, rows = (match.points * (640, 480)).astype(int).T
    assert np.median(np.abs(cv2.blur(street(1), (25, 25))[rows, columns] - match.colors.astype(int))) < 6
    assert not searcher.names(street(1, seed=1))


@pytest.mark.parametrize("shared", [np.s_[:80], np.s_[np.r_[:70, 410:480]], np.s_[:, np.r_[:80, 560:640]]])
def test_banners_that_fill_the_photo_make_no_scene(store, shared):
    known, other = art(1, 640, 480), art(2, 640, 480)
    other[shared] = known[shared]
    assert not Searcher(store, {"known": known}).names(other)


def test_a_named_reference_that_is_nothing_like_the_place_is_left_out(store):
    searcher = Searcher(store, {"card": card(0), "other": art(7, 300, 420)})
    [match] = searcher.find(shoot(card(0))).matches
    assert not searcher.names(shoot(card(0)), confirmed=[Confirmation("other", outline_of(match.outline))])
