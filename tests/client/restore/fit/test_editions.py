import cv2
import pytest

from support.pictures import picture
from support.scenes import distance, lay, lit, match_for, restored, within

CREAM, BLACK = (230, 225, 200), (20, 20, 20)
EDITIONS = {
    "a band of another hue": ({"band": (200, 140, 50)}, {"band": (20, 190, 180)}),
    "a paler band": ({"band": (40, 40, 40)}, {"band": (130, 130, 130)}),
    "a band that the photo lacks": ({"band": (20, 60, 180), "title": "SPECIAL"}, {}),
    "a longer title": ({"band": CREAM, "title": "EMMA"}, {"band": CREAM, "title": "PERSUASION"}),
    "a shorter title": ({"band": CREAM, "title": "PERSUASION"}, {"band": CREAM, "title": "EMMA"}),
    "another ink": ({"title": "PERSUASION", "ink": (230, 30, 30)}, {"title": "PERSUASION", "ink": (30, 60, 230)}),
}


def cover(band=None, title="", ink=BLACK):
    pixels = cv2.resize(picture("astronaut"), (500, 500))
    if band:
        pixels[-110:] = band
    return cv2.putText(pixels, title, (20, 465), cv2.FONT_HERSHEY_SIMPLEX, 2.4, ink, 9)


@pytest.mark.parametrize("name", EDITIONS)
def test_another_editions_print_is_not_painted_over_the_photos(name):
    reference, printed = (cover(**edition) for edition in EDITIONS[name])
    scene = lay(printed)
    differing = within() & (cv2.absdiff(scene, lay(reference)).max(axis=2) > 30)
    result = restored(lit(scene), match_for(reference)).pixels
    assert distance(result, scene, differing) < 5
    assert distance(result, scene, within() & ~differing) < 3
