from rehue.ui.shelf import Shelf


def test_the_item_unused_for_longest_makes_room():
    shelf = Shelf(10)
    shelf.put("a", "first", 4)
    shelf.put("b", "second", 4)
    shelf.get("a")
    shelf.put("c", "third", 4)
    assert (shelf.items(), shelf.get("b")) == (["first", "third"], None)


def test_a_discarded_or_replaced_item_frees_its_room():
    shelf = Shelf(10)
    for key in "abb":
        shelf.put(key, key, 5)
    shelf.discard("b")
    shelf.discard("b")
    shelf.put("c", "c", 5)
    assert shelf.items() == ["a", "c"]


def test_the_newest_item_stays_however_large():
    shelf = Shelf(10)
    shelf.put("old", "old")
    shelf.put("huge", "huge", 50)
    assert shelf.items() == ["huge"]
