import pytest

from rehue.ui.shelf import PhotoGoneError, Shelf


def test_the_item_unused_for_longest_makes_room():
    shelf = Shelf(10)
    first, second = shelf.put("first", 4), shelf.put("second", 4)
    shelf.get(first)
    third = shelf.put("third", 4)
    assert (shelf.get(first), shelf.get(third)) == ("first", "third")
    with pytest.raises(PhotoGoneError):
        shelf.get(second)


def test_a_discarded_item_frees_its_room():
    shelf = Shelf(10)
    kept, gone = shelf.put("kept", 5), shelf.put("gone", 5)
    shelf.discard(gone)
    shelf.discard(gone)
    shelf.put("new", 5)
    assert shelf.get(kept) == "kept"


def test_a_photo_and_its_reference_stay_together_however_large():
    shelf = Shelf(10)
    old, photo, reference = shelf.put("old", 1), shelf.put("photo", 50), shelf.put("reference", 50)
    assert (shelf.get(photo), shelf.get(reference)) == ("photo", "reference")
    with pytest.raises(PhotoGoneError):
        shelf.get(old)
