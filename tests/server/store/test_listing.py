import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue_server.store.listing import fold, sort_key


@pytest.mark.parametrize(
    ("one", "other"), [("Pokémon", "POKEMON"), ("Farfetch’d", "farfetch'd"), ("Łódź", "lodz"), ("a\t b", "a b")]
)
def test_what_a_search_ignores(one, other):
    assert fold(one) == fold(other)


def test_marks_that_make_another_letter_count():
    assert fold("か") not in fold("が")
    assert fold("하") not in fold("한")


@given(st.text(), st.integers(0, 10**30), st.integers(1, 10**30))
def test_numbers_sort_by_value(text, number, more):
    assert sort_key(f"{text} {number}.jpg") < sort_key(f"{text} {number + more}.jpg")
