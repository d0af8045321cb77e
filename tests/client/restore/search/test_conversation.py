"""The client's search against the real matcher, on simulated shots."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rehue.demo.phone import shoot_print
from rehue.restore.search.conversation import BYTES, PREVIEW_SIDE, find_objects
from rehue.restore.verify.match import examine
from rehue_server.library import Library
from rehue_server.retrieval.matcher import answer_match
from rehue_server.store import memory_store
from rehue_shared.choices import Model
from rehue_shared.codec import default_codec
from rehue_shared.errors import EmptyLibraryError
from rehue_shared.images import open_image
from rehue_shared.wire.match import MatchReply, MatchRequest, Outcome
from support.pictures import picture, saved, shot

NAMES = ("astronaut", "coffee", "cat", "motorcycle")


class Session:
    """A library in memory, and the messages of its latest search."""

    def __init__(self, store, references):
        self.store = store
        for name, image in references.items():
            Library(store).add(name, image if isinstance(image, bytes) else saved(image))

    def find(self, photo, model=Model.LIGHT, tamper=lambda reply: reply):
        self.requests, self.replies, self.spent = [], [], 0

        def ask(body):
            answer = answer_match(body, self.store.index())
            self.requests.append(MatchRequest.from_bytes(body, default_codec()))
            self.replies.append(MatchReply.from_bytes(answer))
            self.spent += len(body) + len(answer)
            return tamper(self.replies[-1]).to_bytes()

        return find_objects(open_image(photo).preview(PREVIEW_SIDE), ask=ask, codec=default_codec(), model=model)

    def names(self, photo, model=Model.LIGHT):
        return [match.reference for match in self.find(photo, model).matches]


@pytest.fixture(scope="module")
def library():
    with memory_store() as store:
        yield Session(store, {name: picture(name) for name in NAMES})


@pytest.fixture
def store():
    with memory_store() as store:
        yield store


def cover(name):
    return cv2.resize(picture(name), (400, 500), interpolation=cv2.INTER_AREA)


def shoot(pixels):
    return shoot_print(pixels, np.random.default_rng(0), size=(800, 600))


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
    assert (len(request.points), request.colors, match.swatch) == (440, True, None)
    assert match.colors.shape == (len(match.points), 3)
    assert len(match.points) > 60
    assert len(reply.to_bytes()) <= 1000


def test_a_stranger_gets_more_features_within_the_budget_and_then_a_reason(library):
    search = library.find(shot("tissue"))
    assert not search.matches
    assert "no reference has these features" in search.reason
    assert [len(request.points) for request in library.requests] == [44, 128, 440, 240]
    assert library.spent <= BYTES


@pytest.mark.parametrize("size", [(1, 1), (300, 400), (2, 5000)])
def test_a_blank_photo_says_so(library, size):
    assert "too few features" in library.find(np.full((*size, 3), 128, np.uint8)).reason


def test_an_empty_library_is_an_error_even_for_a_blank_photo(store):
    with pytest.raises(EmptyLibraryError):
        Session(store, {}).find(np.zeros((9, 9, 3), np.uint8))


@pytest.mark.parametrize("model", [Model.LIGHT, Model.LINEAR])
@pytest.mark.parametrize("tops", [[0], [100, 170], [0, 430]], ids=["banner", "title", "banner and logo"])
def test_a_shared_banner_is_no_match(store, model, tops):
    known, stranger = cover("astronaut"), cover("cat")
    for pixels in (known, stranger):
        for top, words in zip(tops, ["Blu-ray + DVD 2", "SPECIAL Edition"], strict=False):
            pixels[top : top + 70] = (20, 40, 140)
            cv2.putText(pixels, words, (15, top + 50), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 255, 255), 4)
    session = Session(store, {"known": known})
    search = session.find(shoot(stranger), model)
    assert max(reply.inliers for reply in session.replies) >= 8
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
    assert library.requests[1].rejected == (library.replies[0].offers[0].sha256[:8],)
    assert not any(reply.offers for reply in library.replies[1:])


def test_a_near_miss_is_pooled_with_the_next_offer_of_the_same_reference(library, monkeypatch):
    evidence = iter([{"agreement": 0.45, "coverage": 0.3}, {"agreement": 0.2, "coverage": 0.5}])
    monkeypatch.setattr(
        "rehue.restore.search.conversation.examine", lambda *offer: replace(examine(*offer), **next(evidence))
    )
    [match] = library.find(shot("coffee")).matches
    assert (match.agreement, match.coverage) == (0.45, 0.5)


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
    session = Session(store, editions)
    assert [session.names(shoot(pixels)) for pixels in editions.values()] == [[name] for name in editions]
    assert session.replies[0].outcome is Outcome.EDITIONS
    assert session.names(shoot(editions["blue"]), Model.LINEAR) == ["blue"]


def test_copies_of_one_file_cost_nothing_and_the_first_is_named(store):
    session = Session(store, dict.fromkeys("abcde", saved(picture("coffee"))))
    assert session.names(shot("coffee")) == ["a"]
    assert [(reply.outcome, len(reply.offers)) for reply in session.replies] == [(Outcome.FOUND, 1)]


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
    session = Session(store, {name: (folder / f"references/{name}.jpg").read_bytes() for name in photos.values()})
    assert [session.names(path) for path in photos] == [[name] for name in photos.values()]
