"""The client's search against the real matcher, on simulated shots."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rehue.restore.search.pursuit import BYTES
from rehue_server.library import Library
from rehue_server.store import memory_store
from rehue_shared.choices import Model
from rehue_shared.errors import EmptyLibraryError
from rehue_shared.wire.match import Outcome
from support.pictures import picture, saved, shot
from support.searches import Searcher
from support.templates import shoot

NAMES = ("astronaut", "coffee", "cat", "motorcycle")


@pytest.fixture(scope="module")
def library():
    with memory_store() as store:
        yield Searcher(store, {name: picture(name) for name in NAMES})


@pytest.fixture
def store():
    with memory_store() as store:
        yield store


def cover(name):
    return cv2.resize(picture(name), (400, 500), interpolation=cv2.INTER_AREA)


def on_a_table(*placed, size=(900, 600)):
    """Pictures at (name, left, top, width, height)."""
    photo = np.full((*size[::-1], 3), 110, np.uint8)
    for name, left, top, width, height in placed:
        photo[top : top + height, left : left + width] = cv2.resize(picture(name), (width, height), interpolation=3)
    return photo


@pytest.mark.parametrize("name", NAMES)
def test_an_easy_photo_takes_one_small_request(library, name):
    [match] = library.find(shot(name)).matches
    assert (match.reference, len(library.requests)) == (name, 1)
    assert library.spent < 1500
    assert match.sha256 == Library(library.store).page(search=name).references[0].sha256


@pytest.mark.parametrize("model", [Model.LIGHT, Model.LINEAR])
def test_the_outline_is_where_the_object_lies(library, model):
    [match] = library.find(np.rot90(on_a_table(("coffee", 180, 120, 540, 360)), -1), model).matches
    assert match.outline == pytest.approx(np.array([[0.8, 0.2], [0.8, 0.8], [0.2, 0.8], [0.2, 0.2]]), abs=0.01)


def test_the_papers_models_send_everything_once_and_get_colors(library):
    [match] = library.find(shot("motorcycle"), Model.PIECEWISE).matches
    [request], [reply] = library.requests, library.replies
    assert (len(request.points) > 400, request.colors) == (True, True)
    assert match.colors.shape == (len(match.points), 3)
    assert len(match.points) > 60
    assert len(reply.to_bytes()) <= 1700


def test_a_stranger_gets_more_features_within_the_budget_and_then_a_reason(library):
    search = library.find(shot("tissue"))
    assert not search.matches
    assert "no reference has these features" in search.reason
    assert [len(request.points) for request in library.requests] == [44, 128, 490, 150]
    assert library.spent <= BYTES


@pytest.mark.parametrize("size", [(1, 1), (300, 400), (2, 5000)])
def test_a_blank_photo_says_so(library, size):
    assert "too few features" in library.find(np.full((*size, 3), 128, np.uint8)).reason


def test_an_empty_library_is_an_error_even_for_a_blank_photo(store):
    with pytest.raises(EmptyLibraryError):
        Searcher(store, {}).find(np.zeros((9, 9, 3), np.uint8))


@pytest.mark.parametrize("model", [Model.LIGHT, Model.LINEAR])
@pytest.mark.parametrize("tops", [[0], [100, 170], [0, 430]], ids=["banner", "title", "banner and logo"])
def test_a_shared_banner_is_no_match(store, model, tops):
    known, stranger = cover("astronaut"), cover("cat")
    for pixels in (known, stranger):
        for top, words in zip(tops, ["Blu-ray + DVD 2", "SPECIAL Edition"], strict=False):
            pixels[top : top + 70] = (20, 40, 140)
            cv2.putText(pixels, words, (15, top + 50), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 255, 255), 4)
    searcher = Searcher(store, {"known": known})
    search = searcher.find(shoot(stranger), model)
    assert max(reply.inliers for reply in searcher.replies) >= 8
    assert not search.matches
    assert "shares" in search.reason


def test_a_reference_that_fails_the_pixel_check_is_named_and_not_offered_again(library):
    library.find(shot("coffee"))
    wrong = library.replies[0].offers[0].swatch

    def swap(reply):
        return replace(reply, offers=tuple(replace(offer, swatch=wrong) for offer in reply.offers))

    search = library.find(shot("astronaut"), tamper=swap)
    assert not search.matches
    assert "shares features with astronaut" in search.reason
    searches = [pair for pair in zip(library.requests, library.replies, strict=True) if not pair[0].named]
    assert searches[1][0].rejected == (library.replies[0].offers[0].sha256[:8],)
    assert not any(reply.offers for request, reply in searches[1:] if request.rejected)


def test_a_placement_that_no_camera_could_see_is_turned_down(library):
    def collapse(reply):
        return replace(reply, offers=tuple(replace(offer, corners=np.zeros((4, 2))) for offer in reply.offers))

    assert not library.find(shot("motorcycle"), Model.LINEAR, tamper=collapse).matches


def test_of_several_editions_the_closest_is_taken(store):
    editions = {name: cover("astronaut") for name in ("first", "sticker", "title", "band")}
    editions["sticker"][380:470, 20:120] = cover("tissue")[:90, :100]
    editions["title"][20:80, 230:390] = cover("motorcycle")[200:260, 100:260]
    editions["band"][440:] = cover("coffee")[200:260]
    editions["blue"] = np.ascontiguousarray(cover("astronaut")[..., ::-1])
    editions["gray"] = cv2.cvtColor(cover("astronaut"), cv2.COLOR_RGB2GRAY)[..., None].repeat(3, axis=2)
    searcher = Searcher(store, editions)
    assert [searcher.names(shoot(pixels)) for pixels in editions.values()] == [[name] for name in editions]
    assert searcher.names(shoot(editions["blue"]), Model.LINEAR) == ["blue"]


def test_copies_of_one_file_cost_nothing_and_the_first_is_named(store):
    searcher = Searcher(store, dict.fromkeys("abcde", saved(picture("coffee"))))
    assert searcher.names(shot("coffee")) == ["a"]
    assert [(reply.outcome, len(reply.offers)) for reply in searcher.replies] == [(Outcome.FOUND, 1)]


def test_photos_side_by_side_give_both_objects(library):
    assert sorted(library.names(np.hstack([shot("cat"), shot("astronaut")]))) == ["astronaut", "cat"]


def test_four_objects_are_all_found_and_the_largest_comes_first(library):
    places = [(20, 20, 250, 250), (480, 20, 330, 220), (20, 330, 360, 240), (420, 270, 460, 310)]
    found = library.names(on_a_table(*((name, *place) for name, place in zip(NAMES, places, strict=True))))
    assert found == ["motorcycle", "cat", "coffee", "astronaut"]


def test_two_of_the_same_object_are_both_found(library):
    assert library.names(on_a_table(("astronaut", 30, 100, 400, 400), ("astronaut", 500, 130, 340, 340))) == [
        "astronaut",
        "astronaut",
    ]


def test_real_photos_at_full_size(store, real_data):
    folder = real_data / "restore"
    with (folder / "truth.csv").open() as file:
        truth = {row["photo"]: row["reference"] for row in csv.DictReader(file)}
    photos = {path: truth[path.stem] for path in (folder / "full-size").iterdir()}
    searcher = Searcher(store, {name: (folder / f"references/{name}.jpg").read_bytes() for name in photos.values()})
    assert [searcher.names(path) for path in photos] == [[name] for name in photos.values()]
