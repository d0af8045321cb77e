from rehue.ui.cache import LruCache


def test_the_item_unused_for_longest_makes_room():
    cache = LruCache(10)
    cache.put("a", "first", 4)
    cache.put("b", "second", 4)
    cache.get("a")
    cache.put("c", "third", 4)
    assert (cache.items(), cache.get("b")) == (["first", "third"], None)


def test_a_discarded_or_replaced_item_frees_its_room():
    cache = LruCache(10)
    for key in "abb":
        cache.put(key, key, 5)
    cache.discard("b")
    cache.discard("b")
    cache.put("c", "c", 5)
    assert cache.items() == ["a", "c"]


def test_the_newest_item_stays_however_large():
    cache = LruCache(10)
    cache.put("old", "old")
    cache.put("huge", "huge", 50)
    assert cache.items() == ["huge"]
