import pytest

import rehue
from rehue_shared.errors import UsageError
from support.pictures import picture, shot


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"within": "a/" * 300}, "cannot name a folder: it is longer"),
        ({"within": "../a"}, "cannot name a folder"),
        ({"within": "a", "reference": "cover.jpg"}, "Drop one"),
    ],
)
def test_a_wrong_folder_is_refused_before_the_photo_is_read(options, words, tmp_path):
    with pytest.raises(UsageError, match=words):
        rehue.Client(data=tmp_path).restore(tmp_path / "missing.jpg", **options)


def test_a_folder_may_end_in_a_slash():
    with rehue.Client.for_reference(picture("coffee"), name="cups/coffee") as client:
        assert client.restore(shot("coffee"), within="cups/").reference == "cups/coffee"
