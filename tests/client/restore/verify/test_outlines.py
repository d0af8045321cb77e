import numpy as np
import pytest

from rehue.restore.verify.match import Match
from rehue.restore.verify.outlines import area_in_photo, main_first, reading_order, same_place, within
from rehue_shared.geometry import SQUARE


def square(name, left, top, side, points):
    homography = np.array([[side, 0, left], [0, side, top], [0, 0, 1]])
    return Match(name, "", 20, 1.0, 1.0, homography, 1.0, (0, 0, 1, 1), np.array(points), None, None)


def test_points_within_an_outline_and_its_margin():
    points = np.array([[0.5, 0.5], [1.05, 0.5], [0.5, -0.2]])
    assert within(SQUARE, points).tolist() == [True, False, False]
    assert within(SQUARE, points, grown=1.2).tolist() == [True, True, False]


def test_only_the_part_in_the_photo_counts():
    assert area_in_photo(SQUARE + 0.5) == pytest.approx(0.25)


def test_editions_share_a_place_and_stacked_objects_do_not():
    assert same_place(SQUARE, SQUARE + 0.05)
    assert same_place(SQUARE, SQUARE * 0.6 + 0.1)
    assert not same_place(SQUARE, SQUARE + 0.3)


def test_the_object_on_top_is_the_main_one_though_the_other_is_larger():
    below = square("below", 0.0, 0.0, 0.6, [[0.1, 0.1], [0.5, 0.1]])
    above = square("above", 0.2, 0.2, 0.5, [[0.3, 0.3], [0.65, 0.65]])
    assert [match.reference for match in main_first([below, above])] == ["above", "below"]


@pytest.mark.parametrize("seed", range(20))
def test_outlines_that_nearly_meet_are_one_place(seed):
    random = np.random.default_rng(seed)
    outline = 0.2 + SQUARE / 2 + random.normal(0, 0.03, (4, 2))
    assert same_place(outline, outline + random.normal(0, 10.0 ** -random.integers(3, 9), (4, 2)))


@pytest.mark.parametrize("degrees", [0, 12, 90, 175])
def test_a_turned_page_is_read_as_its_cards_stand(degrees):
    turn = np.exp(1j * np.radians(degrees))
    cards = [(SQUARE @ (1, 1.4j) + 1.1 * column + 1.5j * row) * turn for row in range(3) for column in range(8)]
    shuffled = np.random.default_rng(0).permutation(24)
    outlines = [np.column_stack([cards[index].real / 2, cards[index].imag]) for index in shuffled]
    assert shuffled[reading_order(outlines, aspect=2)].tolist() == list(range(24))
