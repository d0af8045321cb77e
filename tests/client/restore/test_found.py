import pytest

import rehue
from rehue import Confirmation
from rehue_shared.errors import UsageError
from support.pictures import picture, shot


def test_a_person_may_say_that_the_whole_photo_shows_nothing_known():
    with rehue.Client.for_reference(picture("coffee")) as client:
        assert client.restore(shot("coffee"), confirmed=[Confirmation(None)]).status == "no_match"


@pytest.mark.parametrize("outline", [[(0, 0), (1, 1)], [(float("nan"), 0)] * 4, [(0, 0, 0)] * 4])
def test_an_outline_is_four_corners(outline):
    with pytest.raises(UsageError, match="four corners"):
        Confirmation("a.jpg", outline)
