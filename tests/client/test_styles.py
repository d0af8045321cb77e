from unittest.mock import Mock

import cv2
import pytest

import rehue
from rehue.styles import Styles
from rehue_shared.choices import Method
from rehue_shared.errors import RehueError, TooFewPhotosError, TooLargeError, UnavailableError, UsageError
from rehue_shared.limits import MAX_STYLE_PHOTOS
from rehue_shared.wire.batch import Batch
from rehue_shared.wire.documents import StyleLook, Training
from support.pictures import saved
from support.signatures import crop, grayed

PHOTOS = [crop(number) for number in range(12)]


def service(*polls):
    """A server that takes any upload, and answers polls with these states or errors."""
    answers = [Training(state=poll, progress=0.5, message="Why.") if isinstance(poll, str) else poll for poll in polls]
    look = StyleLook(name="warm", photos=12, look={"temperature": 0.4, "black_point": -0.1, "tint": 0.01}, eagerness=0)
    return Mock(
        style_look=lambda _name: look,
        **{"start_training.return_value": answers[0], "training.side_effect": answers[1:]},
    )


def test_one_training_serves_every_method_and_tells_what_it_left_out(tmp_path):
    heard = []
    favorites = [*(photo // 2 for photo in PHOTOS), grayed(PHOTOS[0]), tmp_path / "missing.jpg", b"no picture"]
    with rehue.Client(data=tmp_path / "data") as client:
        trained = client.styles.train("dark", favorites, low=PHOTOS[:3], progress=lambda *news: heard.append(news))
        assert (trained.photos, trained.low, trained.gray) == (12, 3, 1)
        assert ["missing.jpg" in trained.unreadable[0], "photo 15" in trained.unreadable[1]] == [True, True]
        assert [(style.name, style.photos) for style in client.styles.list()] == [("dark", 12)]
        for method in Method:
            usual, dark = (client.enhance(crop(13), method=method, style=style).image for style in (None, "dark"))
            assert dark.mean() < usual.mean() - 3
        client.styles.remove("dark")
        assert client.styles.list() == []
    assert heard[:18] == [("reading", done / 18) for done in range(1, 19)]
    assert ({stage for stage, _ in heard[18:]}, heard[-1][1]) == ({"training"}, 1)


def test_too_few_photos_are_refused_before_any_upload():
    server = service("done")
    with pytest.raises(TooFewPhotosError, match=r"at least 10 .* has 8, besides 3 gray\. Add 2 more"):
        Styles(server).train("few", [*PHOTOS[:8], *map(grayed, PHOTOS[:3])], low=PHOTOS)
    assert not server.method_calls


def test_copies_of_a_photo_count_once():
    copies = [saved(PHOTOS[0]), saved(PHOTOS[0], "PNG"), cv2.resize(PHOTOS[0], None, fx=2, fy=2)]
    trained = Styles(service("done")).train("warm", [*PHOTOS, *copies])
    assert (trained.photos, trained.copies) == (12, 3)
    with pytest.raises(TooFewPhotosError, match="has 1, besides 9 repeated"):
        Styles(service("done")).train("warm", PHOTOS[:1] * 10)


def test_a_look_is_told_in_words_and_so_is_the_lack_of_one():
    server = service("done")
    assert Styles(server).train("warm", PHOTOS).message == "The look: matte blacks, warmer."
    server.style_look = lambda name: StyleLook(name=name, photos=12, look={}, eagerness=0)
    assert Styles(server).show("plain").message.startswith("No look found")


@pytest.mark.parametrize(
    ("name", "photos", "error"),
    [("", PHOTOS, UsageError), ("a", "folder", UsageError), ("a", [b""] * (MAX_STYLE_PHOTOS + 1), TooLargeError)],
    ids=["no name", "no list", "too many"],
)
def test_wrong_use_is_refused(name, photos, error):
    with pytest.raises(error):
        Styles(service("done")).train(name, photos)


def test_many_photos_go_in_numbered_batches():
    server = service("done")
    trained = Styles(server).train("many", map(crop, range(48)), low=iter(PHOTOS[:5]))
    _, jobs, numbers, bodies = zip(*(call.args for call in server.upload_signatures.call_args_list), strict=True)
    assert (len(set(jobs)), numbers, sum(map(len, bodies))) == (1, (0, 1), trained.bytes_up)
    assert [(len(batch.good), len(batch.low)) for batch in map(Batch.from_bytes, bodies)] == [(48, 2), (0, 3)]


def test_polling_outlasts_an_outage_and_reports_a_failure():
    with pytest.raises(RehueError, match=r"'warm' was not trained\. Why\."):
        Styles(service("queued", UnavailableError(), "failed")).train("warm", PHOTOS)
