"""Binder pages."""

import pytest

from rehue import Client
from support.pictures import saved
from support.templates import card, page, shoot


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Client(data=tmp_path_factory.mktemp("cards")) as client:
        for seed in range(9):
            client.references.add(str(seed), saved(card(seed)))
        yield client


def test_a_page_gives_its_known_cards_and_their_copies_in_reading_order(client):
    seeds = [4, 1, 1, 7, 20, 1, 0, 8, 2, 1, 21, 5]
    result = client.restore(page([card(seed) for seed in seeds], 4), each=True)
    known = [str(seed) for seed in seeds if seed < 9]
    assert [crop.reference for crop in result.crops] == known
    assert [found.reference for found in sorted(result.objects, key=lambda found: found.number)] == known
    assert result.reference == result.objects[0].reference
    assert {candidate.place for candidate in result.candidates} == {5, 11}
    assert not result.at_limit


def test_a_page_of_cards_with_one_text_costs_little_more_than_each_alone(client):
    whole, one = client.restore(page([card(seed) for seed in range(9)], 3)), client.restore(shoot(card(0)))
    assert len(whole.objects) == 9
    assert whole.traffic.up.total() + whole.traffic.down.total() < 9 * 1.5 * (
        one.traffic.up.total() + one.traffic.down.total()
    )


def test_the_search_stops_at_the_limit_and_says_so(client, monkeypatch):
    for module in ("search.sweep", "search.conversation", "job", "messages"):
        monkeypatch.setattr(f"rehue.restore.{module}.MAX_OBJECTS", 4)
    result = client.restore(page([card(seed) for seed in range(6)], 3))
    assert (len(result.objects), result.at_limit) == (4, True)
    assert "limit of 4 objects" in result.message


def test_four_large_copies_of_one_card_are_four_objects(client):
    assert [found.reference for found in client.restore(page([card(2)] * 4, 2, scale=1)).objects] == ["2"] * 4
